"""Facts, documents, what may not be kept, and the links by which a deletion reaches all that was derived."""

SQL = """
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    origin TEXT NOT NULL,  -- a watched folder's path, or the surface that it was shared on
    locator TEXT NOT NULL,  -- its path within the folder, or the surface's id for it
    name TEXT NOT NULL,
    channel TEXT NOT NULL,
    shared_in INTEGER REFERENCES messages (id) ON DELETE CASCADE,
    url TEXT NOT NULL DEFAULT '',
    version TEXT NOT NULL DEFAULT '',
    state TEXT NOT NULL DEFAULT 'waiting',
    cause TEXT NOT NULL DEFAULT '',
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX documents_by_locator ON documents (origin, locator, coalesce(shared_in, 0));
CREATE INDEX documents_by_message ON documents (shared_in) WHERE shared_in NOT NULL;
CREATE INDEX documents_waiting ON documents (not_before) WHERE state = 'waiting';

-- A document's passages are rows of `messages`, so one index, one audience filter and one deletion serve both.
ALTER TABLE messages ADD COLUMN document INTEGER REFERENCES documents (id) ON DELETE CASCADE;
ALTER TABLE messages ADD COLUMN place TEXT;
-- Held only until it is answered, and never indexed, as its author has opted out.
ALTER TABLE messages ADD COLUMN transient INTEGER NOT NULL DEFAULT 0;
CREATE INDEX messages_by_document ON messages (document) WHERE document NOT NULL;
CREATE INDEX messages_transient ON messages (id) WHERE transient;
CREATE INDEX messages_by_user ON messages (user);

ALTER TABLE rooms ADD COLUMN introduced INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rooms ADD COLUMN retention_days REAL;  -- set at run time; 0 is for ever
ALTER TABLE rooms ADD COLUMN kept_from REAL NOT NULL DEFAULT 0;
UPDATE rooms SET introduced = joined;

-- Nothing that this person said before `until` is kept. While they are opted out, that is for ever.
CREATE TABLE unkept (person TEXT PRIMARY KEY, until REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE person_names (
    name TEXT NOT NULL,  -- case-folded
    person TEXT NOT NULL,
    PRIMARY KEY (name, person)
) WITHOUT ROWID;
CREATE INDEX person_names_by_person ON person_names (person);
INSERT OR IGNORE INTO person_names SELECT lower(name), id FROM people;
INSERT OR IGNORE INTO person_names SELECT lower(substr(name, 1, instr(name || ' ', ' ') - 1)), id FROM people;

CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    told INTEGER NOT NULL,
    text TEXT NOT NULL,
    spaced TEXT NOT NULL,  -- as the keyword index reads it
    at REAL NOT NULL,
    space TEXT,
    vector BLOB
);
CREATE TABLE fact_sources (
    fact INTEGER NOT NULL REFERENCES facts (id) ON DELETE CASCADE,
    message INTEGER NOT NULL,
    PRIMARY KEY (fact, message)
) WITHOUT ROWID;
CREATE INDEX fact_sources_by_message ON fact_sources (message);
CREATE INDEX facts_by_space ON facts (space);
CREATE VIRTUAL TABLE fact_words USING fts5 (
    spaced, content = facts, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);
INSERT INTO fact_words (fact_words, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER fact_added AFTER INSERT ON facts BEGIN
    INSERT INTO fact_words (rowid, spaced) VALUES (new.id, new.spaced);
END;
CREATE TRIGGER fact_removed AFTER DELETE ON facts BEGIN
    INSERT INTO fact_words (fact_words, rowid, spaced) VALUES ('delete', old.id, old.spaced);
END;
-- Messages that may hold a fact. `promise` is null until the cheap signals have seen it.
CREATE TABLE undistilled (
    message INTEGER PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    promise REAL,
    not_before REAL NOT NULL DEFAULT 0
);
CREATE INDEX undistilled_by_promise ON undistilled (promise);

ALTER TABLE turns ADD COLUMN stale INTEGER NOT NULL DEFAULT 0;  -- something that it read is edited or gone
CREATE TABLE turn_reads (
    channel TEXT NOT NULL,
    ts TEXT NOT NULL,
    turn INTEGER NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    cited_as TEXT,  -- if it was a source: the ts of its message, or the name of its document
    PRIMARY KEY (channel, ts, turn)
) WITHOUT ROWID;
CREATE INDEX turn_reads_by_turn ON turn_reads (turn);
CREATE TABLE forget_requests (
    turn INTEGER PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    everything INTEGER NOT NULL,
    messages TEXT NOT NULL
);

CREATE TRIGGER turn_went_stale AFTER UPDATE OF stale ON turns WHEN new.stale BEGIN
    -- No later copy from Slack has a newer edit than this one.
    UPDATE messages SET text = '', edited_at = 9e99 WHERE own AND (channel, ts) IN (
        SELECT channel, posted_ts FROM outbox WHERE turn = new.id AND purpose = 'reply');
END;
CREATE TRIGGER derive_from_added AFTER INSERT ON messages
WHEN NOT (new.from_bot OR new.transient) AND new.document IS NULL BEGIN
    INSERT INTO undistilled (message) VALUES (new.id);
END;
CREATE TRIGGER derived_from_edited AFTER UPDATE OF text ON messages WHEN NOT old.own AND old.text != new.text BEGIN
    DELETE FROM facts WHERE id IN (SELECT fact FROM fact_sources WHERE message = old.id);
    DELETE FROM undistilled WHERE message = old.id;
    INSERT INTO undistilled (message) SELECT old.id WHERE NOT (old.from_bot OR old.transient);
    UPDATE turns SET stale = 1 WHERE id IN (SELECT turn FROM turn_reads WHERE channel = old.channel AND ts = old.ts);
END;
CREATE TRIGGER derived_from_removed AFTER DELETE ON messages BEGIN
    DELETE FROM facts WHERE id IN (SELECT fact FROM fact_sources WHERE message = old.id);
    UPDATE turns SET stale = 1 WHERE id IN (SELECT turn FROM turn_reads WHERE channel = old.channel AND ts = old.ts);
END;

INSERT INTO undistilled (message) SELECT id FROM messages WHERE NOT from_bot;
-- A turn rests on its question, on what it read, and on all that the replies among those rest on.
WITH RECURSIVE direct (turn, channel, ts) AS MATERIALIZED (
    SELECT id, channel, ts FROM turns WHERE state = 'answered'
    UNION SELECT t.id, r.value ->> 0, r.value ->> 1 FROM turns t, json_each(t.reads) r
), rests_on (turn, channel, ts) AS (
    SELECT * FROM direct
    UNION SELECT r.turn, d.channel, d.ts FROM rests_on r
    JOIN outbox o ON o.channel = r.channel AND o.posted_ts = r.ts JOIN direct d ON d.turn = o.turn
)
INSERT INTO turn_reads (turn, channel, ts) SELECT * FROM rests_on;
UPDATE turn_reads SET cited_as = ts WHERE (turn, channel, ts) IN (
    SELECT t.id, s.value ->> 0, s.value ->> 1 FROM turns t, json_each(t.sources) s);
UPDATE turns SET stale = 1 WHERE id IN (
    SELECT turn FROM turn_reads r JOIN turns t ON t.id = r.turn
    LEFT JOIN messages m ON m.channel = r.channel AND m.ts = r.ts
    WHERE m.id IS NULL OR (m.edited_at > t.created_at AND NOT m.own));
"""
