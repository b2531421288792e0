"""The schema, as numbered steps. A step that has shipped is never edited: add another."""
