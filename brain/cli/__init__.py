"""The command line. A view: no rules live here."""
