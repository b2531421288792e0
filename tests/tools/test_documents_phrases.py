import pytest

from brain.tools.documents.phrases import CUE, calls_in


@pytest.mark.parametrize(
    ("request_", "tool", "arguments"),
    [
        ("What documents do we have?", "list_documents", {}),
        ("can you show me the doc “Q3: plan” in #eng?", "read_document", {"title": "Q3: plan", "scope": "#eng"}),
        ("show document Runbook version 2", "read_document", {"title": "Runbook", "version": 2}),
        ("read the on-call document, part 2", "read_document", {"title": "on-call", "part": 2}),
        ("diff doc Runbook from v1 to v3", "diff_document", {"title": "Runbook", "since": 1, "version": 3}),
        ("what’s changed in the Runbook doc since version 2?", "diff_document", {"title": "Runbook", "since": 2}),
        ('Add "call Kim" to the Runbook document.', "add_to_document", {"title": "Runbook", "text": "call Kim"}),
        ("append to doc Runbook\n- a: b\n- c", "add_to_document", {"title": "Runbook", "text": "- a: b\n- c"}),
        ("New document called Retro", "write_document", {"title": "Retro", "text": ""}),
        (
            "start a doc titled Retro for the organisation: " + "It’s long. " * 99 + "End",
            "write_document",
            {"title": "Retro", "scope": "organisation", "text": "It’s long. " * 99 + "End"},
        ),
    ],
)
def test_plain_words_give_one_call(request_, tool, arguments):
    assert (tool, arguments) in calls_in(request_)


@pytest.mark.parametrize(
    "request_",
    [
        "summarise this document",
        "the docs site is down",
        "list the documents that I need for a visa",
        "create a document called Plan that lists our decisions",
        "create a doc called Retro from this thread",
        "write a document called Plan: summarise what we decided",
        "make a document about onboarding",
        "how do I create a document called README?",
        "document the deploy process",
    ],
)
def test_other_requests_are_left_to_the_model(request_):
    assert calls_in(request_) == []


def test_a_small_model_gets_the_tools_for_writing_and_not_for_a_shared_file():
    assert all(map(CUE.search, ["Write a document about onboarding", "update the runbook doc: deploys are on Friday"]))
    assert CUE.search("In the Runbook document, change Thursday to Friday")
    assert not any(
        map(CUE.search, ["read this document", "summarise the document", "open the Google doc", "read the docs"])
    )
