"""Shared work, mail, and the credentials of agents from outside."""

from brain.store.schema import v8_board, v8_calendar, v8_mail, v8_outside, v8_pages

SQL = """
-- Only an anchor is Brain's own, with an empty place and no text. See `store/anchors.py`.
CREATE TRIGGER anchor_removed AFTER DELETE ON messages WHEN old.own AND old.place = '' AND old.text = '' BEGIN
    DELETE FROM documents WHERE id = old.document;
END;

-- What a brief was made of. Its turn still has the brief after starting over, and so still rests on these.
CREATE TABLE brief_sources (
    turn INTEGER NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    message INTEGER NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    PRIMARY KEY (turn, message)
) WITHOUT ROWID;
CREATE INDEX brief_sources_by_message ON brief_sources (message);
"""
SQL += v8_board.SQL + v8_calendar.SQL + v8_pages.SQL + v8_mail.SQL + v8_outside.SQL
