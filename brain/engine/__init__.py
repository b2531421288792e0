"""From an event in the inbox to a reply in the outbox."""
