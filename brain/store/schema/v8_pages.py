"""The documents that people and agents write together, with their versions."""

SQL = """
CREATE TABLE pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    anchor INTEGER NOT NULL UNIQUE REFERENCES messages (id) ON DELETE CASCADE,
    title TEXT NOT NULL,
    folded TEXT NOT NULL,  -- the title, as it is compared
    version INTEGER NOT NULL,
    indexed INTEGER NOT NULL DEFAULT 0  -- its passages are this version's
);
CREATE INDEX pages_by_title ON pages (folded);
CREATE INDEX pages_unindexed ON pages (id) WHERE NOT indexed;
CREATE TABLE page_versions (
    page INTEGER NOT NULL REFERENCES pages (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    at REAL NOT NULL,
    user TEXT NOT NULL,  -- who wrote it, or for whom an agent did
    author TEXT NOT NULL,
    by_hand INTEGER NOT NULL,
    note TEXT NOT NULL,  -- by code
    text TEXT NOT NULL,  -- empty, or ending in a line break
    UNIQUE (page, number)
);
-- The last version that a turn, or an agent from outside, was shown.
CREATE TABLE page_sights (
    page INTEGER NOT NULL REFERENCES pages (id) ON DELETE CASCADE,
    reader TEXT NOT NULL,
    version INTEGER NOT NULL,
    step TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (page, reader)
) WITHOUT ROWID;

-- Lines that code copied from a message. Deleting a row takes its line out of that version and all later ones.
CREATE TABLE page_lines (
    page INTEGER NOT NULL REFERENCES pages (id) ON DELETE CASCADE,
    version INTEGER NOT NULL,
    message INTEGER NOT NULL,
    user TEXT NOT NULL,
    line TEXT NOT NULL
);
CREATE INDEX page_lines_by_page ON page_lines (page, message);
CREATE INDEX page_lines_by_message ON page_lines (message);
-- A document is not chat, and keeps the lines of a message that has only expired.
CREATE TRIGGER page_source_removed AFTER DELETE ON messages
WHEN EXISTS (SELECT 1 FROM page_lines WHERE message = old.id) BEGIN
    DELETE FROM page_lines WHERE message = old.id
    AND NOT EXISTS (SELECT 1 FROM rooms WHERE id = old.channel AND old.at < kept_from);
END;
CREATE TRIGGER page_source_blanked AFTER UPDATE OF text ON messages WHEN new.text = '' BEGIN
    DELETE FROM page_lines WHERE message = old.id;
END;
CREATE TRIGGER page_line_removed AFTER DELETE ON page_lines WHEN EXISTS (SELECT 1 FROM pages WHERE id = old.page) BEGIN
    -- With every line break doubled, two lines in a row do not share one.
    UPDATE page_versions SET text = replace(substr(replace(
        char(10) || replace(text, char(10), char(10, 10)), char(10) || old.line || char(10), ''
    ), 2), char(10, 10), char(10))
    WHERE page = old.page AND number >= old.version AND old.line != '' AND instr(text, old.line);
    -- After the message's last line, a new version holds any write that would bring them back.
    INSERT INTO page_versions
    SELECT id, version + 1, unixepoch('subsec'), '', '', 0, 'a deleted message''s lines were taken out', text
    FROM pages JOIN page_versions ON (page, number) = (id, version)
    WHERE id = old.page AND NOT EXISTS (SELECT 1 FROM page_lines WHERE page = old.page AND message = old.message);
    -- A document that this message began, and that holds nothing else, goes with its title.
    DELETE FROM messages WHERE old.version = 1 AND id = (SELECT anchor FROM pages WHERE id = old.page)
    AND NOT EXISTS (SELECT 1 FROM page_versions WHERE page = old.page AND trim(text, char(10)) != '');
END;
CREATE TRIGGER page_lines_gone AFTER INSERT ON page_versions WHEN new.user = '' AND new.author = '' BEGIN
    UPDATE pages SET version = new.number, indexed = 0 WHERE id = new.page;
    UPDATE turns SET stale = 1 WHERE id IN (
        SELECT turn FROM pages p JOIN messages a ON a.id = p.anchor JOIN turn_reads USING (channel, ts)
        WHERE p.id = new.page);
    DELETE FROM papers WHERE id IN (
        SELECT paper FROM pages p JOIN paper_sources ON message = p.anchor WHERE p.id = new.page);
    DELETE FROM messages WHERE text != '' AND document = (
        SELECT document FROM pages p JOIN messages a ON a.id = p.anchor WHERE p.id = new.page);
END;

-- A citation keeps its file's name. A passage's ts ends in its document's number and five more digits.
CREATE TRIGGER page_title_removed AFTER DELETE ON documents WHEN old.origin = 'shared:a document' BEGIN
    UPDATE turn_reads SET cited_as = ts
    WHERE channel = old.channel AND cited_as != ts AND substr(ts, -13, 8) = format('%08d', old.id);
END;

-- A replaced passage leaves the indexes and keeps its row, so that what rests on it does not go stale.
CREATE TRIGGER passage_retired AFTER UPDATE OF own ON messages WHEN new.own AND NOT (old.own OR old.transient) BEGIN
    INSERT INTO keywords (keywords, rowid, author, text)
    VALUES ('delete', old.id, spaced(old.author), spaced(concat_ws(' ', old.place, old.text)));
    DELETE FROM vectors WHERE message = old.id;
    DELETE FROM vector_backlog WHERE message = old.id;
    INSERT INTO index_changes (message) VALUES (old.id);
END;
"""
