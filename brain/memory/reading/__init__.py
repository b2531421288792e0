"""Turns a document's bytes into passages that can be cited."""

CHILD_FLAG = "--read-document"  # makes the one-file binary, which has no `python -m`, run the child
