"""A framed widget that keeps its finished lines."""

from collections.abc import Hashable
from itertools import groupby

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

_KEPT_AT_MOST = 200


class Panel(Widget):
    """Textual frames, filters and cuts each line afresh at any scroll or change of focus: most of a key's cost.

    It comes last among a widget's bases, as Textual takes styles from the first alone.
    """

    _kept: dict[Hashable, Strip] | None = None

    def line_key(self, y: int) -> Hashable:
        """Lines of content with equal keys look the same. A container's own are all blank."""
        return None

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._kept is None or len(self._kept) > _KEPT_AT_MOST:
            self._kept = {}
        kept, (width, height), gutter = self._kept, self.region.size, self.styles.gutter
        look = (self.app.theme, self.styles.border_left, self.background_colors, width, crop.column_span)
        edges = {0: ("top", self.border_title), height - 1: ("bottom", self.border_subtitle)} if gutter.top else {}
        keys = {
            y: (
                look,
                edges.get(y) or (self.line_key(y - gutter.top) if gutter.top <= y < height - gutter.bottom else None),
            )
            for y in crop.line_range
        }
        missing = sorted({key: y for y, key in keys.items() if key not in kept}.values())
        for _, numbered in groupby(enumerate(missing), lambda pair: pair[1] - pair[0]):
            run = [y for _, y in numbered]
            strips = super().render_lines(Region(crop.x, run[0], crop.width, len(run)))
            kept.update(zip((keys[y] for y in run), strips, strict=True))
        return [kept[key] for key in keys.values()]
