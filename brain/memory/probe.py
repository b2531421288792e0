"""What an encoder is good for, found by trying it on a few sentences."""

import re
from dataclasses import dataclass

import numpy as np

from brain.core.text import UNSPACED
from brain.models.encoder import Encoder

_UNRELATED = ("The train leaves early in the morning.", "I forgot my password.", "This soup is too salty.")
_TRANSLATIONS = {
    "[\u3005\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]": (
        "火车一大早就出发。",
        "我忘了密码。",
        "这汤太咸了。",
    ),
    "[\u3041-\u30fc]": ("電車は朝早く出発します。", "パスワードを忘れました。", "このスープはしょっぱすぎます。"),
    "[\uac00-\ud7a3]": ("기차는 아침 일찍 출발합니다.", "비밀번호를 잊어버렸어요.", "이 수프는 너무 짜요."),
    "[\u0e01-\u0e46]": ("รถไฟออกแต่เช้า", "ฉันลืมรหัสผ่าน", "ซุปนี้เค็มเกินไป"),
}
_LEAST_LIKENESS = 0.35


@dataclass(frozen=True)
class Aptitude:
    floor: float  # the similarity of unrelated texts: near 0 for some encoders, and 0.7 for others
    unknown_scripts: tuple[str, ...]

    def understands(self, text: str) -> bool:
        """A foreign name in an English question does no harm."""
        foreign = sum(len(re.findall(script, text)) for script in self.unknown_scripts)
        return foreign <= len(re.findall(r"\w+", UNSPACED.sub(" ", text)))


async def probe(encoder: Encoder) -> Aptitude:
    vectors = await encoder.encode([*_UNRELATED, *(text for texts in _TRANSLATIONS.values() for text in texts)])
    english, *translated = np.split(vectors, 1 + len(_TRANSLATIONS))
    floor = float(np.clip((english @ english.T)[np.triu_indices(len(english), 1)].min(), 0, 0.9))
    unknown = [
        script
        for script, theirs in zip(_TRANSLATIONS, translated, strict=True)
        if (np.diag(english @ theirs.T).mean() - floor) / (1 - floor) < _LEAST_LIKENESS
    ]
    return Aptitude(floor, tuple(unknown))
