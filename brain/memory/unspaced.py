"""Chinese, Japanese, Korean and Thai, cut into overlapping pairs of characters, which needs no dictionary."""

import re

_HIRAGANA = "\u3041-\u3096"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7a3"

THAI_MARKS = re.compile("[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]")  # the keyword index skips them

_FUNCTION_WORDS = """
    为什么 為什麼 什么时候 什麼時候 什么 什麼 怎么样 怎麼樣 怎么 怎麼 怎样 怎樣 如何 哪里 哪裡 哪儿 哪兒 哪个 哪個
    哪些 哪天 多少 多久 几点 幾點 几号 幾號 是不是 是否 有没有 有沒有 请问 請問 告诉我 告訴我 知道 我们 我們 你们 你們
    他们 他們 这个 這個 那个 那個 一下 可以 现在 現在 已经 已經
    でしょうか でしたか ましたか ませんか ですか ますか でした ました ません です ます ください 教えて について
    している しています されて します しました しますか する した して いつ どこ どれ どの どちら どなた どんな
    どうして どうやって どう なぜ だれ なに いくら いくつ 何時 何日 何曜日 これ それ この その から まで あり
    무엇 언제 어디 누구 누가 어떻게 입니까 인가요 입니다 습니까 습니다 인지 예요 에요
    อะไร ที่ไหน เมื่อไหร่ เมื่อไร ใคร ทำไม อย่างไร ไหม ครับ ค่ะ คือ
""".replace("\u0e33", "\u0e32")
_GRAMMAR = re.compile(
    "|".join(
        [
            *sorted(THAI_MARKS.sub("", _FUNCTION_WORDS).split(), key=len, reverse=True),
            "[吗嗎呢啊呀谁誰哪是我你您を]|(?<!目)的|(?<![完终終修])了(?![解承])|(?<![酒网網])吧",
            "(?<![存现現正所实實潜不])在(?![线線庫宅])",
            f"何(?=[{_HIRAGANA}]|$)",
            f"(?<![{_HIRAGANA}])(?<=.)[はのがにでともへや]",
            f"(?<=[{_HIRAGANA}]{{2}})[はのがに](?![{_HIRAGANA}])",
            f"(?<=[{_HANGUL}]{{2}})(?:에서|으로|[은는이가을를에의])$",
        ]
    )
)
_ONE_SCRIPT = re.compile(f"[{_KATAKANA}]{{2,}}|(?:(?![{_KATAKANA}]{{2}})\\S)+")
_LONE_SOUND = re.compile(f"[{_HIRAGANA}]")


def pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


def telling_pairs(run: str) -> list[str]:
    """Without question words and particles, and with no pair that straddles one."""
    pieces = _ONE_SCRIPT.findall(_GRAMMAR.sub(" ", run))
    return [pair for piece in pieces if not _LONE_SOUND.fullmatch(piece) for pair in pairs(piece)]
