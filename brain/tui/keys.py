"""Every key, once. The bindings, the footer, help, the palette and the manual's page are all made from this."""

from dataclasses import dataclass

from textual.binding import Binding, BindingType


@dataclass(frozen=True)
class Key:
    keys: str  # as Textual names them, the usual one first
    action: str
    label: str
    does: str
    in_footer: bool = True
    priority: bool = False  # it works inside a dialog or a line of input too

    @property
    def names(self) -> list[str]:
        return [
            _NAMES.get(key, key.replace("ctrl+", "^") if len(key) == 1 or "+" in key else key.title())
            for key in self._each
        ]

    def name(self, *, typing: bool) -> str | None:
        """While typing, only a key that writes nothing will do."""
        return next((name for name in self.names if not typing or (len(name) > 1 and name != "Space")), None)

    @property
    def _each(self) -> list[str]:
        return self.keys.split(",")


_NAMES = {
    "question_mark": "?",
    "colon": ":",
    "slash": "/",
    "at": "@",
    "plus": "+",
    "minus": "-",
    "less_than_sign": "<",
    "greater_than_sign": ">",
    "left": "←",
    "right": "→",
    "escape": "Esc",
    "up": "↑",
    "down": "↓",
    "pageup": "PgUp",
    "pagedown": "PgDn",
}

# In the order of their digits and function keys. F9 pauses, so the ninth has F10, and Work F11.
SCREENS = {
    "live": "messages, verdicts and running turns",
    "chat": "the built-in channels, threads and your DM",
    "channels": "modes, quotas, drafts and last week",
    "approvals": "the requests that wait for a decision",
    "turn": "past turns, step by step",
    "memory": "what any room or person could find",
    "schedules": "jobs, reminders and wakeups",
    "system": "Slack, models, spend, tools and the log",
    "team": "agents, their notes, claims, holds and nudges",
}

# They share the tenth tab, and each has a letter of its own.
WORK_SCREENS = {
    "board": ("B", "cards in their columns"),
    "agenda": ("C", "the calendar's next events"),
    "documents": ("D", "what people and agents write together"),
    "mail": ("M", "the agents' mailboxes"),
}

CHAT_ALONE = "brain chat"  # in place of those for everywhere

_REVEAL = Key("v", "reveal", "Reveal", "Reveal private text, which is audited, or hide it again")
_STOP = Key("x", "stop", "Stop", "Stop the turn")
_STEER = Key("s", "steer", "Steer", "Add to the turn's request")
_RETRACT = Key("r", "retract", "Retract", "Delete Brain's post")

KEYS: dict[str, tuple[Key, ...]] = {
    "everywhere": (
        *(
            Key(f"{n},f{n + (n > 8)}", f"show('{name}')", name.title(), f"Go to {name.title()}: {what}", False, True)
            for n, (name, what) in enumerate(SCREENS.items(), 1)
        ),
        Key("0,f11", "show_work", "Work", "Go to Work, or to its next screen", False, True),
        *(
            Key(key, f"show('{name}')", name.title(), f"Go to {name.title()}: {what}", False)
            for name, (key, what) in WORK_SCREENS.items()
        ),
        Key("p,f9", "pause", "Pause", "Pause all of Brain's speech and actions, or resume", priority=True),
        Key("colon,ctrl+k,ctrl+p", "command_palette", "Commands", "Search every command", priority=True),
        Key("question_mark", "help", "Help", "List the keys"),
        Key("t", "change_theme", "Theme", "Change between light and dark", False),
        Key("tab", "focus_next", "Next", "Go to the next panel", False),
        Key("q", "leave(True)", "Quit", "Quit. It asks first if that would stop the service"),
        Key("ctrl+q", "leave", "Quit at once", "Quit at once", False, True),
    ),
    "lists": (
        Key("up,k", "step(-1)", "Up", "Choose the row above", False),
        Key("down,j", "step(1)", "Down", "Choose the row below", False),
        Key("pageup", "page(-1)", "Page up", "Go up a page", False),
        Key("pagedown", "page(1)", "Page down", "Go down a page", False),
        Key("home", "first", "First", "Go to the first row", False),
        Key("end", "last", "Last", "Go to the last row, and in Live follow what arrives", False),
    ),
    "live": (
        Key("enter", "open", "Turn", "Open the message's turn"),
        _STOP,
        _STEER,
        _RETRACT,
        _REVEAL,
        Key("f,escape", "follow", "Follow", "Follow new messages again"),
    ),
    "chat": (
        Key("ctrl+n", "step_room(1)", "Next room", "Go to the next room", priority=True),
        Key("ctrl+p", "step_room(-1)", "Previous room", "Go to the room before", False, True),
        Key("ctrl+t", "open_last_thread", "Thread", "Reply in the latest thread", priority=True),
        Key("escape", "back", "Back", "Leave the thread, or go between typing and the messages"),
    ),
    "chat messages": (
        Key("enter", "open", "Reply", "Reply in its thread"),
        Key("plus", "react('+1')", "Good", "Give a thumb up, or take it back"),
        Key("minus", "react('-1')", "Bad", "Give a thumb down, or take it back"),
        Key("m", "react('mute')", "Mute", "Mute its thread, or take that back"),
        Key("up", "app.focus_previous", "Up", "Choose the message above", False),
        Key("down", "app.focus_next", "Down", "Choose the message below", False),
    ),
    "channels": (
        Key("enter", "open", "Edit", "Set mode, quotas and quiet hours, or read a whole draft"),
        Key("g,plus", "mark('good')", "Good", "Mark the draft good, or take that back"),
        Key("b,minus", "mark('bad')", "Bad", "Mark the draft bad, or take that back"),
        _REVEAL,
        Key("s", "set_mode('shadow')", "Shadow", "Set the mode to shadow: it only drafts"),
        Key("r", "set_mode('reserved')", "Reserved", "Set the mode to reserved"),
        Key("e", "set_mode('eager')", "Eager", "Set the mode to eager"),
        Key("m", "set_mode('mentions')", "Mentions", "Set the mode to mentions: it speaks when asked"),
        Key("o", "turn_off", "Off", "Twice, set the mode to off: it keeps and says nothing"),
        Key("d", "set_mode(None)", "As in file", "Go back to the mode in config.toml", False),
        Key("z", "reset_threshold", "Reset", "Undo what thumbs and marks have moved", False),
    ),
    "approvals": (
        Key("a", "approve", "Approve", "Approve the request that is shown"),
        Key("d", "decide(False)", "Deny", "Deny it, with a reason if you like"),
        _REVEAL,
        Key("space", "read_on", "Read on", "Scroll through long arguments"),
        Key("A", "decide(True)", "Approve with a reason", "Approve it, with a reason"),
        Key("enter", "open", "Turn", "Open its turn"),
    ),
    "turn": (
        Key("slash", "search", "Search", "Search turns by request, reply, room, asker, tool or state"),
        Key("enter", "open", "Read", "Read the timeline"),
        Key("escape", "back", "Back", "Go back to the list"),
        Key("e", "expand", "Expand", "Show whole prompts and results, or fold them again"),
        _STOP,
        _STEER,
        _RETRACT,
        _REVEAL,
    ),
    "memory": (
        Key("slash", "search", "Search", "Search memory"),
        Key("at", "search_as", "As", "Search as a #room or a person would"),
        Key("c", "correct", "Correct", "Correct the fact"),
        Key("x", "forget", "Forget", "Forget it, with the message that it came from"),
        _REVEAL,
        Key("escape", "back", "Back", "Go back to the results"),
    ),
    "schedules": (
        Key("space", "hold", "Pause it", "Pause this job or wakeup, or resume it"),
        Key("r", "run", "Run now", "Run it now"),
        Key("x", "cancel", "Cancel", "Cancel it"),
        _REVEAL,
    ),
    "system": (
        Key("m", "change_model", "Change model", "Change the main model, with no restart"),
        Key("d", "default_model", "As in file", "Go back to the main model in config.toml"),
    ),
    "team": (
        Key("a", "add", "Add", "Add an agent"),
        Key("enter", "open", "Open", "Edit the agent, read the note or letter, or open the turn"),
        Key("o", "turn", "Turn", "Open the turn that it is on"),
        Key("space", "hold", "Pause it", "Pause the agent, whose work goes to the next, or resume it"),
        Key("x", "remove", "Remove", "Remove the agent, or the note or letter"),
        _REVEAL,
    ),
    "board": (
        Key("left,h", "column(-1)", "Left", "Go to the column on the left", False),
        Key("right,l", "column(1)", "Right", "Go to the column on the right", False),
        Key("less_than_sign,shift+left,H", "move(-1)", "Back", "Move the card one column left"),
        Key("greater_than_sign,shift+right,L", "move(1)", "On", "Move the card one column right"),
        Key("a", "add", "Add", "Add a card"),
        Key("o", "assign", "Owner", "Assign the card, which wakes an agent"),
        Key("c", "comment", "Comment", "Comment on it"),
        Key("enter", "open", "Read", "Read the card and its comments"),
        Key("e", "edit", "Edit", "Change its title, details or due date"),
        Key("u", "pick_up", "Pick-up", "Let agents pick up this column's cards, or stop that"),
        Key("x", "remove", "Remove", "Remove the card"),
        _REVEAL,
    ),
    "agenda": (
        Key("a", "add", "Add", "Add an event"),
        Key("enter,e", "open", "Edit", "Change the event"),
        Key("x", "cancel", "Cancel", "Cancel this occurrence, or the whole event"),
        Key("left,h", "period(-1)", "Earlier", "Go to the weeks before"),
        Key("right,l", "period(1)", "Later", "Go to the weeks after"),
        Key("n", "period(0)", "Now", "Go back to today", False),
        Key("i", "import_file", "Import", "Import an .ics file"),
        Key("o", "export_file", "Export", "Export to an .ics file"),
        _REVEAL,
    ),
    "documents": (
        Key("a", "add", "New", "Write a new document"),
        Key("enter,e", "open", "Edit", "Edit the document"),
        Key("left,h", "version(-1)", "Older", "Show the version before"),
        Key("right,l", "version(1)", "Newer", "Show the version after"),
        Key("d", "diff", "Diff", "Show what this version changed, or its text again"),
        Key("space", "read_on", "Read on", "Scroll through the text", False),
        Key("o", "export_folder", "Export", "Export the documents to a folder"),
        Key("x", "remove", "Remove", "Remove the document, with all its versions"),
        _REVEAL,
    ),
    "mail": (
        Key("a", "add", "Write", "Write a mail"),
        Key("enter,r", "open", "Reply", "Reply in the thread"),
        Key("space", "read_on", "Read on", "Scroll through the thread"),
        _REVEAL,
    ),
    "guide": (
        Key("d", "demo", "Try the demo", "Play the demo's day"),
        Key("s", "slack", "Connect Slack", "Check and store Slack's tokens"),
        Key("m", "manifest", "Manifest", "Show and copy the Slack app's manifest"),
        Key("escape", "skip", "Skip", "Go to the control room"),
    ),
    CHAT_ALONE: (
        Key("f1,question_mark", "help", "Help", "List the commands and the keys", priority=True),
        Key("f2", "change_theme", "Theme", "Change between light and dark", False, True),
        Key("tab", "focus_next", "Next", "Go to the next panel", False),
        Key("ctrl+q", "leave", "Quit", "Quit", priority=True),
    ),
}


def bindings(scope: str) -> list[BindingType]:
    """A key that writes a character never has priority, or it would be taken from a dialog."""
    return [
        Binding(key, each.action, each.label, show=False, priority=each.priority and _is_free(scope, key, name))
        for each in KEYS[scope]
        for key, name in zip(each.keys.split(","), each.names, strict=True)
    ]


def _is_free(scope: str, key: str, name: str) -> bool:
    return len(name) > 1 and (scope, key) != ("everywhere", "ctrl+p")  # Chat has that one
