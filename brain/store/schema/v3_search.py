"""Keywords for scripts without spaces and for passages, vectors at a byte a dimension, and a log of what changed."""

SQL = """
DROP TRIGGER message_added;
DROP TRIGGER message_changed;
DROP TRIGGER message_removed;
DROP VIEW searchable;
CREATE VIEW searchable (id, author, text) AS
SELECT id, spaced(author), spaced(concat_ws(' ', place, text)) FROM messages WHERE NOT (own OR transient);
INSERT INTO keywords (keywords) VALUES ('rebuild');

-- The earlier formats made their table of floats only once an encoder had loaded.
CREATE VIRTUAL TABLE IF NOT EXISTS vectors USING vec0 (embedding float[1]);
CREATE TEMP TABLE kept AS SELECT rowid AS message, quantised(embedding) AS embedding FROM vectors;
DROP TABLE vectors;
CREATE TABLE vectors (message INTEGER PRIMARY KEY, embedding BLOB NOT NULL);
INSERT INTO vectors SELECT message, embedding FROM kept JOIN searchable ON id = message
WHERE message NOT IN (SELECT message FROM vector_backlog) ORDER BY message;
DROP TABLE kept;
DELETE FROM vector_backlog WHERE message NOT IN (SELECT id FROM searchable);

-- From this each process brings what it holds in memory up to date. Null stands for every message.
CREATE TABLE index_changes (seq INTEGER PRIMARY KEY AUTOINCREMENT, message INTEGER);

CREATE TRIGGER message_added AFTER INSERT ON messages WHEN NOT (new.own OR new.transient) BEGIN
    INSERT INTO keywords (rowid, author, text)
    VALUES (new.id, spaced(new.author), spaced(concat_ws(' ', new.place, new.text)));
    INSERT INTO vector_backlog (message) VALUES (new.id);
    INSERT INTO index_changes (message) VALUES (new.id);
END;
CREATE TRIGGER message_changed AFTER UPDATE OF author, text, place ON messages
WHEN NOT (old.own OR old.transient) AND (old.author, old.text, old.place) IS NOT (new.author, new.text, new.place) BEGIN
    INSERT INTO keywords (keywords, rowid, author, text)
    VALUES ('delete', old.id, spaced(old.author), spaced(concat_ws(' ', old.place, old.text)));
    INSERT INTO keywords (rowid, author, text)
    VALUES (new.id, spaced(new.author), spaced(concat_ws(' ', new.place, new.text)));
    DELETE FROM vectors WHERE message = new.id;
    DELETE FROM vector_backlog WHERE message = new.id;
    INSERT INTO vector_backlog (message) VALUES (new.id);
    INSERT INTO index_changes (message) VALUES (new.id);
END;
CREATE TRIGGER message_moved AFTER UPDATE OF channel, ts, at, thread_ts ON messages BEGIN
    INSERT INTO index_changes (message) VALUES (new.id);
END;
CREATE TRIGGER message_removed AFTER DELETE ON messages WHEN NOT (old.own OR old.transient) BEGIN
    INSERT INTO keywords (keywords, rowid, author, text)
    VALUES ('delete', old.id, spaced(old.author), spaced(concat_ws(' ', old.place, old.text)));
    DELETE FROM vectors WHERE message = old.id;
    DELETE FROM vector_backlog WHERE message = old.id;
    INSERT INTO index_changes (message) VALUES (old.id);
END;

-- Random and not counted, so that a change that is rolled back never shares its stamp with a later one.
CREATE TABLE rooms_stamp (stamp INTEGER NOT NULL);
INSERT INTO rooms_stamp VALUES (random());
CREATE TRIGGER room_added AFTER INSERT ON rooms BEGIN
    UPDATE rooms_stamp SET stamp = random();
END;
CREATE TRIGGER room_changed AFTER UPDATE OF id, name, kind, surface, shared, archived, joined ON rooms BEGIN
    UPDATE rooms_stamp SET stamp = random();
END;
CREATE TRIGGER room_removed AFTER DELETE ON rooms BEGIN
    UPDATE rooms_stamp SET stamp = random();
END;
"""
