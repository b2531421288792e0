import re

from hypothesis import given
from hypothesis import strategies as st

from brain.core.diffs import CONFLICT, diff, merged

texts = st.lists(st.sampled_from(["a", "b", "c", "", "-d", "@@"]), max_size=25).map(
    lambda lines: "".join(f"{line}\n" for line in lines)
)


@given(texts, texts)
def test_a_diff_turns_the_old_text_into_the_new(old, new):
    before, after, at = old.splitlines(), [], 0
    for line in diff(old, new).text.splitlines():
        if hunk := re.fullmatch(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@", line):
            start = int(hunk[1]) - bool(int(hunk[2]))
            after, at = after + before[at:start], start
            assert len(after) == int(hunk[3]) - bool(int(hunk[4]))
        else:
            assert line[0] == "+" or before[at] == line[1:]
            after, at = after + [line[1:]] * (line[0] != "-"), at + (line[0] != "+")
    assert after + before[at:] == new.splitlines()


@given(texts, texts, texts, st.integers(0, 25), st.integers(0, 25))
def test_a_merge_loses_no_line_that_either_writer_added(base, yours, theirs, here, there):
    def with_line(text, at, line):
        lines = text.splitlines(keepends=True)
        return "".join([*lines[:at], f"{line}\n", *lines[at:]])

    together = merged(base, with_line(yours, here, "mine"), with_line(theirs, there, "other")).splitlines()
    assert (together.count("mine"), together.count("other")) == (1, 1)
    assert merged(base, yours, base) == merged(base, base, yours) == merged(base, yours, yours) == yours


def test_changes_to_different_lines_go_together_and_those_to_one_line_both_stand():
    assert merged("a\nb\nc\n", "A\nb\nc\n", "a\nB\nc\nd\n") == "A\nB\nc\nd\n"
    assert merged("a\nb\n", "a\nx\n", "a\ny\n") == f"a\n{CONFLICT}\nx\n=======\ny\n>>>>>>> theirs\n"
