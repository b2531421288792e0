"""Mail that came and went, and how far each mailbox has been read."""

SQL = """
CREATE TABLE mail_cursors (
    box TEXT PRIMARY KEY,
    source TEXT NOT NULL,  -- the login and folder that the rest is true of
    validity INTEGER NOT NULL,
    uid INTEGER NOT NULL,
    renumbered_to INTEGER NOT NULL,  -- up to this UID, a mail may have been there under another
    began_at REAL NOT NULL
) WITHOUT ROWID;
CREATE TABLE mail_taken (digest TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX mail_taken_by_age ON mail_taken (at);

CREATE TABLE mails (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The mail itself if it came in; the one that it answers, if it is a reply; and otherwise an anchor.
    message INTEGER NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    thread INTEGER,
    at REAL NOT NULL,
    state TEXT NOT NULL,
    why TEXT NOT NULL DEFAULT '',
    box TEXT NOT NULL,
    sender TEXT NOT NULL COLLATE NOCASE,
    "to" TEXT NOT NULL,
    cc TEXT NOT NULL,
    subject TEXT NOT NULL,
    header_id TEXT NOT NULL,
    "references" TEXT NOT NULL,
    automatic INTEGER NOT NULL,
    body TEXT,  -- null if it came in, and empty once something that it drew on has gone
    user TEXT NOT NULL DEFAULT '',  -- who had it sent
    author TEXT NOT NULL DEFAULT '',  -- the name that it goes under
    turn INTEGER REFERENCES turns (id) ON DELETE SET NULL,
    drawn_from TEXT NOT NULL DEFAULT '[]',  -- the rooms that its turn had read
    cleared TEXT NOT NULL DEFAULT '[]',  -- those of them that no approval named
    approval TEXT  -- of a reply
);
CREATE INDEX mails_by_message ON mails (message);
CREATE INDEX mails_by_thread ON mails (thread);
CREATE INDEX mails_by_age ON mails (at);
CREATE INDEX mails_by_header ON mails (header_id);
CREATE INDEX mails_by_turn ON mails (turn) WHERE turn NOT NULL;
CREATE INDEX mails_by_approval ON mails (approval) WHERE approval NOT NULL;
-- The sender of what came, and the recipients of what went. They are not among `people`, where a room could find them.
CREATE TABLE correspondents (
    person TEXT NOT NULL,
    mail INTEGER NOT NULL REFERENCES mails (id) ON DELETE CASCADE,
    PRIMARY KEY (person, mail)
) WITHOUT ROWID;
CREATE INDEX correspondents_by_mail ON correspondents (mail);

CREATE TRIGGER mail_went_stale AFTER UPDATE OF stale ON turns WHEN new.stale BEGIN
    UPDATE mails SET subject = '', body = '' WHERE turn = new.id;
    UPDATE approvals SET state = 'withdrawn' WHERE turn = new.id AND place = 'mail' AND state = 'waiting';
END;
CREATE TRIGGER mail_not_approved AFTER UPDATE OF state ON approvals
WHEN new.state IN ('denied', 'expired', 'withdrawn') BEGIN
    UPDATE mails SET state = new.state WHERE approval = new.id AND state = 'waiting';
END;
-- As by a restore: it may have been sent since the backup.
CREATE TRIGGER mail_dropped AFTER UPDATE OF state ON outbox
WHEN new.action = 'mail' AND new.state IN ('dropped', 'failed') BEGIN
    UPDATE mails SET state = 'outcome unknown', why = 'Brain cannot tell whether it went, and does not send it again.'
    WHERE id = old.body ->> 'mail' AND state = 'queued';
END;

-- Conversations are not among the rooms that are listed, so a new one has no list read again.
DROP TRIGGER room_added;
CREATE TRIGGER room_added AFTER INSERT ON rooms WHEN new.surface != 'mail' BEGIN
    UPDATE rooms_stamp SET stamp = random();
END;
CREATE INDEX rooms_listed ON rooms (name) WHERE surface != 'mail';
"""
