"""A part of the eighth step."""

SQL = ""
