"""Keeping a box running: backups, the doctor, alerts, metrics and the service unit."""
