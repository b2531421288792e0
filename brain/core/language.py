"""Which language a short text is in, as far as its script and its commonest words show."""

import re

ENGLISH = "en"
NAMES = {
    "en": "English",
    "zh": "Chinese",
    "ja": "Japanese",
    "ko": "Korean",
    "es": "Spanish",
    "fr": "French",
    "de": "German",
    "pt": "Portuguese",
    "it": "Italian",
    "nl": "Dutch",
}
OTHER = "other"

_SCRIPTS = {"ja": "[\u3041-\u30fa]", "ko": "[\uac00-\ud7a3]", "zh": "[\u3400-\u9fff]", OTHER: "[\u0370-\u1dff]"}
_COMMON = {
    "en": "the is are was what who when where which why how do does did of and to in for our we you it that this a",
    "es": "el la los las es son está qué quién quien cuándo dónde cuál cómo cuánto por para del de un una que y",
    "fr": "le la les est sont qui quand où quel quelle comment combien pourquoi pour du des un une nous et",
    "de": "der die das ist sind wer wann wo welche welcher welchen wie warum was für und ein eine wir den dem im nicht",
    "pt": "o os as é são está quem quando onde qual como quanto por para do da de um uma que nós não em no na",
    "it": "il lo gli la è sono chi quando dove quale qual come quanto perché per del della di un una che si",
    "nl": "de het een is zijn wie wanneer waar welke hoe waarom wat voor van en we onze niet op",
}
_WORDS = {language: frozenset(common.split()) for language, common in _COMMON.items()}


def common_words(language: str) -> frozenset[str]:
    return _WORDS.get(language, frozenset())


def language_of(text: str) -> str:
    """English unless there is better reason to think otherwise. Quoted text and code do not count."""
    text = re.sub(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|https?://\S+", " ", text[:1000].lower())
    said = re.findall(r"[^\W\d_]+", text)
    scores = {language: sum(word in common for word in said) for language, common in _WORDS.items()}
    scores["es"] += 2 * ("¿" in text)
    for language, script in _SCRIPTS.items():
        if (letters := len(re.findall(script, text))) and (scores[ENGLISH] < 2 or letters > len(text) / 3):
            return language
    best = max(scores, key=lambda language: scores[language])
    return best if scores[best] >= 2 and scores[best] > scores[ENGLISH] else ENGLISH
