import pytest

from brain.core.language import NAMES, language_of
from brain.engine.grounding import admits_ignorance
from brain.engine.phrases import PHRASES


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Who owns billing?", "en"),
        ("wifi password", "en"),
        ("is the LA office in El Segundo?", "en"),
        ("What is the status of 王芳's ticket?", "en"),
        ('translate "¿dónde está la oficina?"', "en"),
        ("谁负责 billing service？", "zh"),
        ("会議はいつですか", "ja"),
        ("회의는 언제입니까?", "ko"),
        ("¿Quién lleva la facturación?", "es"),
        ("Qui est responsable de la facturation ?", "fr"),
        ("Wer ist für die Abrechnung zuständig?", "de"),
        ("Quem é o responsável pela cobrança?", "pt"),
        ("Кто отвечает за биллинг?", "other"),
    ],
)
def test_the_language_of_a_question(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize("language", NAMES)
def test_each_language_has_its_phrases(language):
    phrases = PHRASES[language]
    assert admits_ignorance(phrases.nothing_found)
    assert "2024" in phrases.as_of.format(day=phrases.day(1_718_000_000))
    assert "3" in phrases.aged.format(age=phrases.age(3.5 * 3600))
