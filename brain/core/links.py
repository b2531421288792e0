"""Where a message is to be found in Slack."""

from brain.core.values import MessageKey

IDENTITY_KEY = "slack.identity"  # in the store's state, with the workspace's `url`
ANY_WORKSPACE = "https://slack.com/"


def link_in(workspace: str, key: MessageKey) -> str:
    return f"{workspace.rstrip('/')}/archives/{key.channel}/p{key.ts.replace('.', '')}"
