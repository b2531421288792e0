"""Models that need no weights."""

import asyncio
import time
import zlib
from collections import deque

import numpy as np

from brain.memory.terms import stems
from brain.models.chat import Output
from brain.models.loading import Loader
from brain.models.tokens import estimate_tokens


class ScriptedModel:
    """Plays queued replies (text, an output or an error), and keeps what it was asked. Clear `gate` to stall it."""

    def __init__(self):
        self.script = deque()
        self.default = "here you are"
        self.requests = []
        self.gate = asyncio.Event()
        self.gate.set()
        self.active = self.most_at_once = self.cancelled = 0

    @property
    def prompts(self):
        return [
            "\n".join([request.system, *(message.text for message in request.messages)]) for request in self.requests
        ]

    async def load(self, on_progress):
        pass

    async def count_tokens(self, text):
        return estimate_tokens(text)

    async def generate(self, request, on_text):
        self.requests.append(request)
        self.active += 1
        self.most_at_once = max(self.most_at_once, self.active)
        try:
            await self.gate.wait()
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        finally:
            self.active -= 1
        reply = self.script.popleft() if self.script else self.default
        if isinstance(reply, Exception):
            raise reply
        output = reply if isinstance(reply, Output) else Output(reply)
        for start in range(0, len(output.text), 7):
            on_text(output.text[start : start + 7])
        return output

    async def close(self):
        pass


class WordEncoder:
    """Texts are near when they share words, or words that `synonyms` makes one."""

    def __init__(self, space="words", size=512, synonyms=None):
        self.space, self._size, self._synonyms = space, size, synonyms or {}
        self.loader = Loader(self._load)
        self.encoded = 0

    async def _load(self, on_progress):
        pass

    async def encode(self, texts):
        await self.loader.ready()
        self.encoded += len(texts)
        vectors = np.zeros((len(texts), self._size), np.float32)
        for row, text in enumerate(texts):
            for word in stems(text) or {text}:
                vectors[row, zlib.crc32(self._synonyms.get(word, word).encode()) % self._size] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    async def close(self):
        pass


class FastClock:
    """The real time, and as much more as a test has skipped."""

    skipped = 0.0

    def now(self):
        return time.time() + self.skipped


class ManualClock:
    def __init__(self, now=1_700_000_000.0):
        self.time = now

    def now(self):
        return self.time
