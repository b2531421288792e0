"""Reminders and recurring jobs: a part of the fifth step."""

SQL = """
-- A number is told to the asker in the reply that its job commits with, so it is taken beforehand.
CREATE TABLE job_numbers (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, at REAL NOT NULL);
-- Its room, thread and owner are those of its request, and so follow a room's change of id.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    request INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    rule TEXT NOT NULL,
    next_at REAL,  -- null once it has ended
    by_hand INTEGER NOT NULL DEFAULT 0,  -- someone has asked for a run now
    lost TEXT  -- 'edited' or 'deleted', from when that befell its request until it is in the journal
);
CREATE INDEX jobs_by_request ON jobs (request);
CREATE INDEX jobs_pending ON jobs (next_at) WHERE next_at NOT NULL;
CREATE INDEX jobs_lost ON jobs (id) WHERE lost NOT NULL;
CREATE TABLE job_runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    at REAL NOT NULL,
    turn INTEGER  -- null if it was skipped
);
CREATE INDEX job_runs_by_job ON job_runs (job);
CREATE INDEX orders_of_jobs ON orders (job);
CREATE TRIGGER job_request_edited AFTER UPDATE OF text ON messages WHEN old.text != new.text BEGIN
    UPDATE orders SET text = '' WHERE job IN (SELECT CAST(id AS TEXT) FROM jobs WHERE request = old.id);
    UPDATE jobs SET text = '', next_at = NULL, lost = iif(new.text = '', 'deleted', 'edited')
    WHERE request = old.id AND next_at NOT NULL;
END;
CREATE TRIGGER job_request_removed AFTER DELETE ON messages BEGIN
    UPDATE orders SET text = '' WHERE job IN (SELECT CAST(id AS TEXT) FROM jobs WHERE request = old.id);
    DELETE FROM jobs WHERE request = old.id AND next_at IS NULL AND lost IS NULL;
    UPDATE jobs SET text = '', next_at = NULL, lost = 'deleted' WHERE request = old.id;
END;
"""
