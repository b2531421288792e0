"""Slack: Socket Mode, the Web API and exports."""
