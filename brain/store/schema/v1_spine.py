"""Rooms, people, messages and their indexes, the queues, and the journal."""

SQL = """
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE rooms (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- outlives a change of id
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL DEFAULT '',
    kind TEXT NOT NULL DEFAULT 'unknown',
    surface TEXT NOT NULL DEFAULT 'slack',
    shared INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0,
    joined INTEGER NOT NULL DEFAULT 0,
    live INTEGER NOT NULL DEFAULT 0,  -- the surface itself has described it, so an export may not
    members_known INTEGER NOT NULL DEFAULT 0,
    joined_at REAL,
    read_to REAL
);
CREATE TABLE people (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    standing TEXT NOT NULL,
    is_bot INTEGER NOT NULL,
    deactivated INTEGER NOT NULL,
    live INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE members (
    channel TEXT NOT NULL REFERENCES rooms (id) ON UPDATE CASCADE ON DELETE CASCADE,
    person TEXT NOT NULL,
    PRIMARY KEY (channel, person)
) WITHOUT ROWID;
CREATE INDEX members_by_person ON members (person);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL,
    ts TEXT NOT NULL,
    at REAL NOT NULL,
    thread_ts TEXT,
    user TEXT NOT NULL,
    author TEXT NOT NULL,
    text TEXT NOT NULL,
    edited_at REAL NOT NULL,
    from_bot INTEGER NOT NULL,
    own INTEGER NOT NULL,
    to_brain INTEGER NOT NULL,
    UNIQUE (channel, ts)
);
CREATE INDEX messages_by_thread ON messages (channel, thread_ts, at);
CREATE TABLE deletions (
    channel TEXT NOT NULL,
    ts TEXT NOT NULL,
    inferred INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (channel, ts)
) WITHOUT ROWID;

CREATE VIEW searchable AS SELECT id, author, text FROM messages WHERE NOT own;
CREATE VIRTUAL TABLE keywords USING fts5 (
    author, text, content = searchable, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);
INSERT INTO keywords (keywords, rank) VALUES ('secure-delete', 1);
-- Messages whose vector is missing or out of date. Each change takes a new seq.
CREATE TABLE vector_backlog (seq INTEGER PRIMARY KEY AUTOINCREMENT, message INTEGER NOT NULL UNIQUE);

CREATE TRIGGER message_added AFTER INSERT ON messages WHEN NOT new.own BEGIN
    INSERT INTO keywords (rowid, author, text) VALUES (new.id, new.author, new.text);
    INSERT INTO vector_backlog (message) VALUES (new.id);
END;
CREATE TRIGGER message_changed AFTER UPDATE OF author, text, channel ON messages
WHEN NOT old.own AND (old.author, old.text, old.channel) != (new.author, new.text, new.channel) BEGIN
    INSERT INTO keywords (keywords, rowid, author, text) VALUES ('delete', old.id, old.author, old.text);
    INSERT INTO keywords (rowid, author, text) VALUES (new.id, new.author, new.text);
    DELETE FROM vector_backlog WHERE message = new.id;
    INSERT INTO vector_backlog (message) VALUES (new.id);
END;
CREATE TRIGGER message_removed AFTER DELETE ON messages WHEN NOT old.own BEGIN
    INSERT INTO keywords (keywords, rowid, author, text) VALUES ('delete', old.id, old.author, old.text);
    DELETE FROM vector_backlog WHERE message = old.id;
    INSERT INTO vector_backlog (message) VALUES (old.id);
END;

CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    surface TEXT NOT NULL,
    payload TEXT NOT NULL,
    history INTEGER NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX inbox_in_order ON inbox (history, id);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    surface TEXT NOT NULL,
    channel TEXT NOT NULL,
    ts TEXT NOT NULL,
    thread_ts TEXT NOT NULL,
    user TEXT NOT NULL,
    optional INTEGER NOT NULL,
    state TEXT NOT NULL,
    starts INTEGER NOT NULL DEFAULT 0,
    created_at REAL NOT NULL,
    reads TEXT NOT NULL DEFAULT '[]',
    sources TEXT NOT NULL DEFAULT '[]',
    UNIQUE (channel, ts)
);
CREATE INDEX turns_open ON turns (id) WHERE state = 'open';

CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    turn INTEGER REFERENCES turns (id) ON DELETE SET NULL,
    purpose TEXT NOT NULL,
    surface TEXT NOT NULL,
    lane TEXT NOT NULL,
    action TEXT NOT NULL,
    channel TEXT NOT NULL,
    thread_ts TEXT NOT NULL,
    body TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending',
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0,
    created_at REAL NOT NULL,
    posted_ts TEXT
);
CREATE INDEX outbox_unfinished ON outbox (lane, seq) WHERE state IN ('pending', 'in_doubt');
CREATE INDEX outbox_by_turn ON outbox (turn);
CREATE INDEX outbox_by_thread ON outbox (channel, thread_ts);
CREATE INDEX outbox_by_post ON outbox (channel, posted_ts);

CREATE TABLE journal (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    channel TEXT NOT NULL,
    ts TEXT NOT NULL,
    data TEXT NOT NULL
);
"""
