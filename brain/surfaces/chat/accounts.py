"""The box's Unix accounts, and which of them are let in. A look-up may block, on a directory server."""

import grp
import os
import pwd
from contextlib import suppress
from dataclasses import dataclass

from brain.core.box_settings.chat import ChatConfig
from brain.core.values import Standing


@dataclass(frozen=True)
class Account:
    uid: int
    name: str
    groups: frozenset[str] = frozenset()


def look_up(who: int | str) -> Account | None:
    """By uid or by name. Of several names for one uid, the box's first stands for all."""
    try:
        entry = pwd.getpwuid(who if isinstance(who, int) else pwd.getpwnam(who).pw_uid)
    except (KeyError, ValueError):
        return None
    groups = set()
    for gid in os.getgrouplist(entry.pw_name, entry.pw_gid):
        with suppress(KeyError):
            groups.add(grp.getgrgid(gid).gr_name)
    return Account(entry.pw_uid, entry.pw_name, frozenset(groups))


def standing_of(account: Account, config: ChatConfig) -> Standing | None:
    """An account's own entry beats its groups'. Between two of a kind, the lesser standing holds."""
    if account.name in config.guests:
        return Standing.GUEST
    if account.name in config.members:
        return Standing.MEMBER
    if account.groups.intersection(config.guest_groups):
        return Standing.GUEST
    return Standing.MEMBER if account.groups.intersection(config.member_groups) else None


def unknown_names(config: ChatConfig) -> list[str]:
    """Those in the settings that this box does not know. A misspelt guest may be a member by their group."""
    unknown = [f"the account {name}" for name in (*config.members, *config.guests) if look_up(name) is None]
    for name in (*config.member_groups, *config.guest_groups):
        try:
            grp.getgrnam(name)
        except (KeyError, ValueError):
            unknown.append(f"the group {name}")
    return unknown
