"""What can be done just now, as the footer, the palette and help offer it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from textual.actions import parse
from textual.app import App
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widgets import Input

from brain.tui.bars import Segment
from brain.tui.keys import KEYS, Key
from brain.tui.pane import Pane
from brain.tui.text import NOTE, heading, lines, text

EVERYWHERE = "everywhere"

_GLOBAL_KEYS_WIDTH = 29


@dataclass(frozen=True)
class Offer:
    key: Key
    node: DOMNode
    label: str


def offers(screen: Screen[Any]) -> Iterator[Offer]:
    """From the focused widget outwards."""
    start = screen.focused or next((pane for pane in screen.query(Pane) if pane.display), screen)
    for node in start.ancestors_with_self:
        for key in KEYS.get(getattr(node, "scope", ""), ()):
            namespace, action, parameters = parse(key.action)
            if not namespace and node.check_action(action, parameters):
                relabel = getattr(node, "label_of", None)
                yield Offer(key, node, (relabel and relabel(action)) or key.label)


def footer_of(screen: Screen[Any]) -> tuple[list[Segment], list[Segment]]:
    left: list[Segment] = []
    right: list[Segment] = []
    typing, narrow = isinstance(screen.focused, Input), screen.size.width < 110
    for offer in offers(screen):
        name, everywhere = offer.key.name(typing=typing), isinstance(offer.node, App)
        crowded = sum(each.content.cell_length for each in left) > screen.size.width - _GLOBAL_KEYS_WIDTH
        spare = narrow and (offer.key.action == "leave(True)" or (offer.key.action == "command_palette" and crowded))
        if name and offer.key.in_footer and not spare and not (typing and name == "Enter"):
            content = text((f" {name}", f"bold {NOTE}"), f" {offer.label} ")
            (right if everywhere else left).append(Segment(content, offer.key.action, offer.node))
    return left, right


def keys_of(scope: str) -> list[Content]:
    return [text((f"  {' '.join(key.names):<9}", NOTE), key.does) for key in KEYS[scope]]


def help_for(screen: str) -> Content:
    scopes = [scope for scope in KEYS if scope.split()[0] == screen] + [EVERYWHERE, "lists"]
    shown: list[Content] = []
    for scope in scopes:
        shown.append(heading(scope.capitalize()) if shown else text((scope.capitalize(), "bold")))
        shown += keys_of(scope)
    return lines([*shown, heading("Mouse"), "  Click a tab, a row or a key in the footer. A double click opens a row."])


class Commands(Provider):
    async def discover(self) -> Hits:
        for offer in self._offers():
            yield DiscoveryHit(_entry(Content(offer.key.does), offer), self._runner(offer), offer.key.does)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for offer in self._offers():
            if score := matcher.match(offer.key.does) + 2 * matcher.match(offer.label):
                yield Hit(score, _entry(matcher.highlight(offer.key.does), offer), self._runner(offer), offer.key.does)

    def _offers(self) -> list[Offer]:
        return [offer for offer in offers(self.screen) if offer.key.action not in ("command_palette", "focus_next")]

    def _runner(self, offer: Offer) -> partial[Any]:
        return partial(self.app.run_action, offer.key.action, offer.node)


def _entry(does: Content, offer: Offer) -> Content:
    return text((f"{offer.key.names[0]:<6}", "bold"), does)
