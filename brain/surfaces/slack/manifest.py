"""The Slack app that Brain needs."""

# Without these Brain cannot do its job at all.
ESSENTIAL_SCOPES = ("chat:write", "channels:history", "channels:read", "users:read")
# What is lost without each of the others that Brain calls on.
USEFUL_SCOPES = {
    "groups:history": "hear private channels",
    "groups:read": "tell who is in private channels",
    "im:history": "hear DMs",
    "im:read": "find DMs that it missed",
    "mpim:history": "hear group DMs",
    "mpim:read": "tell who is in group DMs",
    "reactions:write": "show that it is on a question",
}
# Asked for up front, because each scope added later means reinstalling the app.
_FURTHER_SCOPES = (
    "app_mentions:read channels:join im:write chat:write.customize reactions:read files:read files:write "
    "emoji:read commands"
)
ALL_SCOPES = tuple(sorted([*ESSENTIAL_SCOPES, *USEFUL_SCOPES, *_FURTHER_SCOPES.split()]))
_EVENTS = (
    "app_mention message.channels message.groups message.im message.mpim reaction_added reaction_removed "
    "member_joined_channel member_left_channel channel_left group_left channel_rename group_rename "
    "channel_archive channel_unarchive group_archive group_unarchive channel_deleted group_deleted "
    "channel_shared channel_unshared channel_id_changed user_change team_join file_change file_deleted "
    "file_unshared emoji_changed app_uninstalled tokens_revoked"
)


def manifest(name: str) -> dict[str, object]:
    return {
        "display_information": {"name": name},
        "features": {
            "bot_user": {"display_name": name, "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "slash_commands": [{"command": "/brain", "description": f"Talk to {name}", "should_escape": True}],
        },
        "oauth_config": {"scopes": {"bot": list(ALL_SCOPES)}},
        "settings": {
            "socket_mode_enabled": True,
            "interactivity": {"is_enabled": True},
            "event_subscriptions": {"bot_events": _EVENTS.split()},
        },
    }
