"""The makers' own hosted servers."""

from typing import Any

_LOGINS = ("token", "token_env", "token_file", "oauth")
_GMAIL = "https://www.googleapis.com/auth/gmail"

PRESETS: dict[str, dict[str, Any]] = {
    "github": {
        "description": "GitHub: issues, pull requests, code",
        "url": "https://api.githubcopilot.com/mcp/",
        "token_env": "GITHUB_PERSONAL_ACCESS_TOKEN",
    },
    "linear": {"description": "Linear: issues, projects", "url": "https://mcp.linear.app/mcp", "oauth": {}},
    "notion": {"description": "Notion: pages, databases", "url": "https://mcp.notion.com/mcp", "oauth": {}},
    "gmail": {
        "description": "Gmail: search and read mail, write drafts",
        "url": "https://gmailmcp.googleapis.com/mcp/v1",
        "oauth": {
            "scopes": [f"{_GMAIL}.readonly", f"{_GMAIL}.compose"],
            "parameters": {"access_type": "offline", "prompt": "consent"},  # or Google gives no refresh token
        },
    },
}


def with_preset(table: dict[str, Any]) -> dict[str, Any]:
    """The operator's keys beat the preset's, and their own way to reach or log in to the server replaces its way."""
    preset = dict(PRESETS.get(str(table.get("preset")).strip().lower(), {}))
    if "oauth" in preset and isinstance(table.get("oauth"), dict):
        table = table | {"oauth": preset["oauth"] | table["oauth"]}
    if "command" in table:
        preset.pop("url", None)
    if any(key in table for key in ("command", *_LOGINS)):
        preset = {key: value for key, value in preset.items() if key not in _LOGINS}
    return preset | table
