"""What the operator sees and steers: each turn's steps, directions to a turn, the models' use, and pausing."""

SQL = """
CREATE TABLE traces (
    turn INTEGER PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    at REAL NOT NULL,
    wiped INTEGER NOT NULL DEFAULT 0  -- its steps hold no text, and take none
);
CREATE INDEX traces_with_text ON traces (at) WHERE NOT wiped;
CREATE TABLE trace_steps (
    id INTEGER PRIMARY KEY,
    turn INTEGER NOT NULL REFERENCES traces (turn) ON DELETE CASCADE,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    data TEXT NOT NULL  -- keys and figures, and nobody's words
);
CREATE INDEX trace_steps_by_turn ON trace_steps (turn);
CREATE INDEX trace_calls ON trace_steps (at) WHERE kind = 'result';
-- Wider than `turn_reads`: all that a prompt may have held, whether or not the turn came to an answer.
CREATE TABLE trace_reads (
    channel TEXT NOT NULL,
    ts TEXT NOT NULL,
    turn INTEGER NOT NULL REFERENCES traces (turn) ON DELETE CASCADE,
    PRIMARY KEY (channel, ts, turn)
) WITHOUT ROWID;
CREATE INDEX trace_reads_by_turn ON trace_reads (turn);
CREATE TRIGGER trace_wiped AFTER UPDATE OF wiped ON traces WHEN new.wiped AND NOT old.wiped BEGIN
    UPDATE trace_steps SET text = '' WHERE turn = new.turn;
    DELETE FROM trace_reads WHERE turn = new.turn;
END;
CREATE TRIGGER traced_edited AFTER UPDATE OF text ON messages WHEN old.text != new.text BEGIN
    UPDATE traces SET wiped = 1
    WHERE turn IN (SELECT turn FROM trace_reads WHERE channel = old.channel AND ts = old.ts);
END;
CREATE TRIGGER traced_removed AFTER DELETE ON messages BEGIN
    UPDATE traces SET wiped = 1
    WHERE turn IN (SELECT turn FROM trace_reads WHERE channel = old.channel AND ts = old.ts);
END;
CREATE TRIGGER traced_went_stale AFTER UPDATE OF stale ON turns WHEN new.stale BEGIN
    UPDATE traces SET wiped = 1 WHERE turn = new.id;
END;

CREATE TABLE directions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    text TEXT  -- null says to stop
);
CREATE TRIGGER directions_spent AFTER UPDATE OF state ON turns WHEN new.state != 'open' BEGIN
    DELETE FROM directions WHERE turn = new.id;
END;

CREATE TABLE model_calls (
    at REAL NOT NULL,
    model TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    seconds REAL NOT NULL,
    writing_seconds REAL NOT NULL,
    cost REAL NOT NULL
);
CREATE INDEX model_calls_by_time ON model_calls (at);

ALTER TABLE approvals ADD COLUMN why TEXT NOT NULL DEFAULT '';  -- it needs approval
ALTER TABLE approvals ADD COLUMN remark TEXT NOT NULL DEFAULT '';  -- by whoever decided
ALTER TABLE jobs ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;
ALTER TABLE investigations ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
"""
