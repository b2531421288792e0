"""Cards and their words: a part of the eighth step."""

SQL = """
CREATE TABLE cards (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    anchor INTEGER NOT NULL UNIQUE REFERENCES messages (id) ON DELETE CASCADE,
    made_at REAL NOT NULL,
    made_in INTEGER,  -- the turn
    maker TEXT NOT NULL,  -- the id of the person for whom it was made
    -- "Make a card of this" copies nothing: this message stands in for a title and details that are not given.
    quoted INTEGER REFERENCES messages (id) ON DELETE SET NULL,
    stage TEXT NOT NULL,  -- its column
    home TEXT NOT NULL,  -- the column that it goes back to if its holder gives no report
    moved_at REAL NOT NULL,
    finished INTEGER NOT NULL,  -- so that it stays so when the last column is renamed
    thread_ts TEXT NOT NULL,
    due TEXT NOT NULL,  -- an ISO date, or a date and time with its offset
    due_at REAL,
    owner TEXT NOT NULL,
    owner_id TEXT NOT NULL,  -- empty unless that is a person
    asker TEXT NOT NULL,  -- the id of the person with whose rights an agent works it
    claimed INTEGER NOT NULL,  -- its owner has it only for as long as the row in `claims` lasts
    turn INTEGER REFERENCES turns (id) ON DELETE SET NULL,
    orphaned INTEGER NOT NULL,  -- one of the team went quiet on it
    -- Since a person last touched it: how often it woke an agent, who had it, and the card whose work it came of.
    wakes INTEGER NOT NULL,
    tried TEXT NOT NULL,
    family INTEGER
);
CREATE INDEX cards_by_quote ON cards (quoted) WHERE quoted NOT NULL;
CREATE INDEX cards_by_turn ON cards (turn) WHERE turn NOT NULL;
CREATE INDEX cards_by_family ON cards (family) WHERE family NOT NULL;
CREATE INDEX cards_claimed ON cards (id) WHERE claimed;
CREATE INDEX cards_unowned ON cards (stage) WHERE owner = '' AND NOT finished;

CREATE TABLE card_words (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    card INTEGER NOT NULL REFERENCES cards (id) ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('title', 'details', 'comment', 'report', 'note')),
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    user TEXT NOT NULL,  -- empty unless they are a person's own words
    source INTEGER REFERENCES messages (id) ON DELETE CASCADE,  -- the message that they were copied from
    at REAL NOT NULL,
    elsewhere INTEGER NOT NULL  -- its source is in another room than the card
);
CREATE INDEX card_words_by_card ON card_words (card, kind);
CREATE UNIQUE INDEX card_words_once ON card_words (card, kind) WHERE kind IN ('title', 'details');
CREATE INDEX card_words_by_source ON card_words (source) WHERE source NOT NULL;

CREATE TRIGGER card_source_edited AFTER UPDATE OF text ON messages WHEN old.text != new.text BEGIN
    DELETE FROM card_words WHERE source = old.id AND NOT instr(new.text, rtrim(text, '…'));
    UPDATE cards SET quoted = NULL WHERE quoted = old.id AND new.text = '';
    UPDATE orders SET text = '', lead = ''
    WHERE job IN (SELECT 'card ' || id FROM cards WHERE quoted = old.id) AND NOT instr(new.text, old.text);
    UPDATE turns SET waiting = 0
    WHERE waiting AND id IN (SELECT turn FROM cards WHERE quoted = old.id) AND NOT instr(new.text, old.text);
END;
-- An agent's brief repeats the card's words, so it goes with any of them.
CREATE TRIGGER card_words_removed AFTER DELETE ON card_words BEGIN
    UPDATE orders SET text = '', lead = '' WHERE job = 'card ' || old.card;
    UPDATE turns SET waiting = 0 WHERE waiting AND id = (SELECT turn FROM cards WHERE id = old.card);
END;
-- Whoever has read such words could not rest on their message, and rests on the card.
CREATE TRIGGER card_words_from_elsewhere_removed AFTER DELETE ON card_words WHEN old.elsewhere BEGIN
    UPDATE turns SET stale = 1 WHERE (created_at >= old.at OR state = 'open') AND id IN (
        SELECT r.turn FROM cards c JOIN messages a ON a.id = c.anchor JOIN turn_reads r USING (channel, ts)
        WHERE c.id = old.card);
END;
CREATE TRIGGER card_quote_removed AFTER UPDATE OF quoted ON cards WHEN new.quoted IS NULL BEGIN
    UPDATE orders SET text = '', lead = '' WHERE job = 'card ' || old.id;
    UPDATE turns SET waiting = 0 WHERE waiting AND id = old.turn;
END;
CREATE TRIGGER card_removed AFTER DELETE ON cards BEGIN
    UPDATE orders SET text = '', lead = '' WHERE job = 'card ' || old.id;
    UPDATE turns SET waiting = 0 WHERE waiting AND id = old.turn;
    DELETE FROM claims WHERE kind = 'card' AND subject = CAST(old.id AS TEXT);
END;
"""
