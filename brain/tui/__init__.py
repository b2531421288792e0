"""The control room. A view: no rules live here."""
