"""A part of the eighth step: agents from outside, what their clients have been shown, and the work that they have."""

SQL = """
-- Revoking removes the anchor, which no restore brings back. The anchor's room is the credential's.
CREATE TABLE credentials (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL COLLATE NOCASE,
    digest TEXT NOT NULL UNIQUE,
    anchor INTEGER NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    created_at REAL NOT NULL,
    used_at REAL NOT NULL DEFAULT 0,
    shown_at REAL NOT NULL DEFAULT 0,  -- when a client last waited for work, or did some
    hand INTEGER REFERENCES turns (id) ON DELETE SET NULL,  -- the turn that its calls are for
    cards TEXT NOT NULL DEFAULT '[]'  -- those up for grabs that it has been told of
);
CREATE INDEX credentials_by_anchor ON credentials (anchor);
CREATE INDEX credentials_by_hand ON credentials (hand) WHERE hand NOT NULL;

-- One anchor in each room that a client has been shown something of.
CREATE TABLE credential_memory (
    anchor INTEGER PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    credential INTEGER NOT NULL REFERENCES credentials (id) ON DELETE CASCADE
);
CREATE INDEX credential_memory_by_credential ON credential_memory (credential);

-- The last of `talk` that a client has seen of a thread.
CREATE TABLE credential_threads (
    credential INTEGER NOT NULL REFERENCES credentials (id) ON DELETE CASCADE,
    room INTEGER NOT NULL,  -- its number
    thread_ts TEXT NOT NULL,
    seq INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (credential, room, thread_ts)
) WITHOUT ROWID;

CREATE TABLE handouts (
    turn INTEGER PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    credential INTEGER REFERENCES credentials (id) ON DELETE CASCADE,  -- null until a client takes it
    quiet_since REAL NOT NULL,
    again INTEGER NOT NULL,  -- it has been put out a second time
    given INTEGER NOT NULL  -- to a client that waited for work, and so to no other
);
CREATE INDEX handouts_by_credential ON handouts (credential);
CREATE TRIGGER handout_ended AFTER UPDATE OF state, agent ON turns
WHEN old.agent != '' AND (new.state != old.state OR new.agent != old.agent) BEGIN
    DELETE FROM handouts WHERE turn = new.id;
END;

-- A call that has had to wait for approval, until its client has been told how it ended.
CREATE TABLE outcomes (
    turn INTEGER NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    place TEXT NOT NULL,
    credential INTEGER NOT NULL REFERENCES credentials (id) ON DELETE CASCADE,
    tool TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    approval TEXT NOT NULL,
    state TEXT,  -- null while it waits
    result TEXT NOT NULL DEFAULT '',
    at REAL NOT NULL,
    PRIMARY KEY (turn, place)
);
CREATE TRIGGER outcome_went_stale AFTER UPDATE OF stale ON turns WHEN new.stale BEGIN
    UPDATE outcomes SET result = '' WHERE turn = new.id;
END;
"""
