"""The calendar: events and their recurrences, plain words for them, and .ics files."""
