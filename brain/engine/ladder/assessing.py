"""Reads a message's signals: who is talking to whom, what the encoder's heads make of it, and what memory holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from brain.core.audience import only
from brain.core.language import ENGLISH, language_of
from brain.core.scores import Mood, Scores
from brain.core.text import tamed
from brain.core.values import Message, MessageKey
from brain.engine.ladder.evaluator import Circumstances
from brain.engine.ladder.fingerprint import suits_the_heads
from brain.engine.ladder.invitation import invited
from brain.engine.ladder.probe import Probe
from brain.engine.ladder.scoring import Signals, is_plainly_nothing, mood_of, scores_of, usefulness
from brain.engine.ladder.talk import EARLIER, Talk, read_talk
from brain.engine.ladder.tone import Tone, tone_of
from brain.engine.unprompted.answered import overtaken
from brain.engine.unprompted.lookout import said_since
from brain.engine.wording import without_address
from brain.models.encoder import Encoder, Vectors
from brain.store.store import Store

_READ_CHARS = 600
_WORTH_A_PROBE = 0.3  # of usefulness; memory is not searched for anything less
_THREAD_MESSAGES = 30
_OWN_SHARE_OF = 20


@dataclass(frozen=True)
class Scene:
    message: Message
    earlier: Sequence[Message]
    talk: Talk


@dataclass(frozen=True)
class Assessment:
    invited: float
    scores: Scores
    mood: Mood
    known: Circumstances
    unsearched: bool = False  # it deserved a look into memory, and had none


class Assessor:
    def __init__(self, store: Store, encoder: Encoder, probe: Probe, name: str) -> None:
        self._store = store
        self._encoder = encoder
        self._probe = probe
        self._name = name

    async def scene(self, message: Message, earlier: Sequence[Message] | None = None) -> Scene:
        """`earlier` stands in for the store, in a room that it does not hold."""
        here, messages, thread = only(message.channel), self._store.messages, []
        if earlier is None:
            earlier = await messages.leading_up_to(here, message, limit=EARLIER)
        if message.thread_ts:
            root = MessageKey(message.channel, message.thread_ts)
            thread = await messages.thread(here, root, before=message.at, limit=_THREAD_MESSAGES)
        return Scene(message, earlier, read_talk(message, earlier, thread))

    async def assess(
        self, scene: Scene, *, explicit: bool = False, as_it_was: bool = False, hurried: bool = False
    ) -> Assessment:
        """`as_it_was` leaves out all that has been said since, and `hurried` the search of memory."""
        message, signals = scene.message, _signals(scene, None, explicit=explicit)
        if not is_plainly_nothing(signals) and (vector := await self._vector(message.text)) is not None:
            signals = _signals(scene, vector, explicit=explicit)
        worth_a_probe = usefulness(signals) >= _WORTH_A_PROBE
        if worth_a_probe and not hurried:
            since = [] if explicit or as_it_was else await said_since(self._store, message)
            answered = not explicit and overtaken(message, since) is not None
            audience = await self._store.directory.audience(message.channel, message.user)
            words = without_address(message.text, self._name)
            evidence = await self._probe.evidence_for(message, words, audience, as_it_was=as_it_was)
            signals = replace(signals, answered=answered, evidence=evidence)
        mood = mood_of(signals.tone)[0]
        known = Circumstances(explicit, signals.answered, bad_news=mood is Mood.BAD_NEWS)
        return Assessment(signals.invited, scores_of(signals), mood, known, unsearched=worth_a_probe and hurried)

    async def read_ahead(self, texts: Sequence[str]) -> None:
        """The encoder is quicker on many at once, and keeps their vectors for what follows."""
        if texts and await suits_the_heads(self._encoder):
            await self._encoder.encode(texts)

    async def mood(self, text: str) -> Mood:
        return mood_of(await self.tone(text))[0]

    async def tone(self, text: str) -> Tone:
        return tone_of(text, await self._vector(text))

    async def _vector(self, text: str) -> Vectors | None:
        """None where the heads' weights do not apply."""
        if language_of(text) != ENGLISH or not await suits_the_heads(self._encoder):
            return None
        vector: Vectors = (await self._encoder.encode([text]))[0]
        return vector


def _signals(scene: Scene, vector: Vectors | None, *, explicit: bool) -> Signals:
    return Signals(
        invited=invited(scene.message, scene.talk, vector),
        tone=tone_of(scene.message.text, vector),
        talk=scene.talk,
        own_share=sum(earlier.own for earlier in scene.earlier[-_OWN_SHARE_OF:]) / _OWN_SHARE_OF,
        text=tamed(scene.message.text, _READ_CHARS),
        explicit=explicit,
    )
