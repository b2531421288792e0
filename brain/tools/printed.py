"""What a command or a program prints, within a bound."""

from brain.core.text import clean


class Printed:
    """Keeps the start and the end, which is where errors are."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._start = self._end = ""
        self.length = 0

    def add(self, text: str) -> None:
        room = self._half - len(self._start)
        self._start += text[:room]
        self._end = (self._end + text[room:])[-self._half :]
        self.length += len(text)

    @property
    def text(self) -> str:
        left_out = self.length - len(self._start) - len(self._end)
        gap = f"\n[{left_out:,} characters left out]\n" if left_out else ""
        return clean(self._start + gap + self._end).strip("\n")
