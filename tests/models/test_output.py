import pytest

from brain.models.reasoning import visible_so_far, without_reasoning
from brain.models.structured import Malformed, call_written_as_text, inline_references


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("<think>secret</think>\nHello", "Hello"),
        ("secret, with no opener</think>Hello", "Hello"),
        ("secret ``` open fence</think>Hello ```a```", "Hello ```a```"),
        ("<THINKING>secret</THINKING>Hello <think>secret, never closed", "Hello"),
        ("Models write `<think>` and `</think>` tags.", "Models write `<think>` and `</think>` tags."),
        ("Use:\n```xml\n<reasoning>x</reasoning>\n```", "Use:\n```xml\n<reasoning>x</reasoning>\n```"),
        ("a < b", "a < b"),
    ],
)
def test_reasoning_is_removed(text, visible):
    assert without_reasoning(text) == visible


def test_no_moment_of_a_stream_shows_reasoning():
    text = "<think>secret</think>Hello"
    assert {visible_so_far(text[:end]) for end in range(len(text) + 1)} == {"", "H", "He", "Hel", "Hell", "Hello"}


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "search", "arguments": {"q": 1}}',
        '<tool_call>\n{"arguments": {"q": 1}, "name": "search"}\n</tool_call>',
        '```json\n[{"type": "function", "function": {"name": "search", "parameters": {"q": 1}}}]\n```',
    ],
)
def test_a_call_written_as_text_is_recognised(text):
    call = call_written_as_text(text)
    assert (call.name, call.arguments) == ("search", {"q": 1})


def test_a_broken_call_is_not_words_and_other_json_is():
    with pytest.raises(Malformed):
        call_written_as_text('{"name": "search", "arguments": {"q": ')
    assert call_written_as_text('{"name": "Noor", "role": "engineer"}') is None


def test_a_schema_that_refers_to_itself_is_inlined_to_a_depth():
    tree = {"$defs": {"node": {"properties": {"child": {"$ref": "#/$defs/node"}}}}, "$ref": "#/$defs/node"}
    assert "$ref" not in str(inline_references(tree)) and "child" in inline_references(tree)["properties"]


def test_a_property_whose_values_its_type_forbids_is_left_out_or_if_required_held_to_its_type():
    at_odds = {"type": "integer", "enum": ["1", "2"]}
    schema = {"properties": {"needed": at_odds, "optional": at_odds}, "required": ["needed"]}
    assert inline_references(schema)["properties"] == {"needed": {"type": "integer"}, "optional": False}
