"""The calendar: a part of the eighth step."""

SQL = """
-- A cancelled event keeps its row, without its words, so that what was said of it can still be traced and erased.
CREATE TABLE calendar_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    anchor INTEGER NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    request INTEGER REFERENCES messages (id) ON DELETE CASCADE,  -- the message that its words were copied from
    uid TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    title TEXT NOT NULL,
    place TEXT NOT NULL,
    notes TEXT NOT NULL,
    timing TEXT NOT NULL,
    first_at REAL NOT NULL,  -- no occurrence lies outside these two, in any time zone
    last_at REAL NOT NULL,
    maker TEXT NOT NULL,
    author TEXT NOT NULL,
    writers TEXT NOT NULL,  -- the others who have given it words
    agent TEXT NOT NULL,
    brief TEXT NOT NULL,
    owner TEXT NOT NULL,  -- who gave the brief, and with whose rights it is worked on
    wake_at REAL,
    changed_at REAL NOT NULL,
    cancelled INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX calendar_by_anchor ON calendar_events (anchor);
CREATE INDEX calendar_by_request ON calendar_events (request) WHERE request NOT NULL;
CREATE INDEX calendar_by_end ON calendar_events (last_at, first_at) WHERE NOT cancelled;
CREATE INDEX calendar_waking ON calendar_events (wake_at) WHERE wake_at NOT NULL;
CREATE TRIGGER calendar_event_removed AFTER DELETE ON calendar_events BEGIN
    UPDATE turns SET waiting = 0 WHERE waiting AND id IN (SELECT turn FROM orders WHERE job = 'event ' || old.id);
    UPDATE orders SET text = '', lead = '' WHERE job = 'event ' || old.id;
    DELETE FROM documents WHERE id = (SELECT document FROM messages WHERE id = old.anchor);
END;
CREATE TRIGGER calendar_request_emptied AFTER UPDATE OF text ON messages WHEN new.text = '' BEGIN
    DELETE FROM calendar_events WHERE request = old.id;
END;
"""
