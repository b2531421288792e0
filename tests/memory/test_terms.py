import pytest

from brain.memory.terms import stems, terms, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Who owns the billing service?", "owns billing service"),
        ("Où est le café?", "où est le café"),
        ("谁负责账单？", "负责 责账 账单"),
        ("猫的名字是什么", "猫 名字"),
        ("会议的目的", "会议 目的"),
        ("Redis端口是６３７９吗", "redis 端口 6379"),
        ("請求サービスの担当は誰ですか", "請求 サー ービ ビス 担当"),
        ("会議はいつですか", "会議"),
        ("りんごを", "りん んご"),
        ("배포는 언제 입니까", "배포"),
    ],
)
def test_terms_are_the_words_that_carry_meaning(text, expected):
    assert terms(text) == expected.split()


def test_words_keep_what_terms_drop():
    assert words("是什么 is it") == ["是什", "什么", "is", "it"]


def test_a_question_and_its_answer_share_stems_without_spaces():
    assert stems("数据库密码是什么？") <= stems("新的数据库密码放在保险箱里")
