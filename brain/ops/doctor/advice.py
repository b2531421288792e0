"""Which model suits a box, from its memory and from how fast it ran another. Pure."""

from dataclasses import dataclass

from brain.core.config import DEFAULT_MODEL, FALLBACK_MODEL
from brain.ops.disk import size
from brain.ops.doctor.box import needed_for
from brain.ops.doctor.finding import Finding, State

# Each at Q4_K_M, the largest first.
MODELS = {
    "unsloth/Qwen3-14B-GGUF": 9.0e9,
    "unsloth/Qwen3-8B-GGUF": 5.0e9,
    DEFAULT_MODEL: 2.5e9,
    FALLBACK_MODEL: 1.06e9,
}
PATIENCE_SECONDS = 30

_READ, _WRITTEN = 600, 80  # the tokens of a usual answer from memory
_A_SERVER = 'run a model on a server, and name it in [models.main] with provider = "ollama" or "openai"'


@dataclass(frozen=True)
class Speed:
    reads: float  # tokens a second
    writes: float
    model_bytes: int = 0  # 0 for a model on a server

    def answer_seconds(self, model_bytes: float | None = None) -> float:
        """A dense model's time grows about as its weights do."""
        return (_READ / self.reads + _WRITTEN / self.writes) * (model_bytes / self.model_bytes if model_bytes else 1)


def recommend(memory: int, speed: Speed | None, in_use: str) -> Finding:
    fitting = [name for name, weights in MODELS.items() if needed_for(weights) <= memory]
    if not fitting:
        detail = f"With {size(memory)}, this box has no room for a useful model; {_A_SERVER}."
        return Finding("recommendation", State.OK, detail, figures={"model": ""})
    figures: dict[str, float | str] = {}
    if speed is None or not speed.model_bytes:
        model = DEFAULT_MODEL if DEFAULT_MODEL in fitting else fitting[0]
        why = f"it fits in {size(memory)}. No model was timed on this box's own processor, so that goes by memory alone"
    else:
        quick = [name for name in fitting if speed.answer_seconds(MODELS[name]) <= PATIENCE_SECONDS]
        model = quick[0] if quick else fitting[-1]
        figures["answer_seconds"] = seconds = round(speed.answer_seconds(MODELS[model]))
        why = f"the largest that fits and should answer within {PATIENCE_SECONDS} s (about {seconds} s)"
        why = why if quick else f"the smallest useful one, at about {seconds} s an answer. For more speed, {_A_SERVER}"
    how = None if model == in_use else f"To change to it: `brain models use {model} --provider llama-cpp`."
    return Finding("recommendation", State.OK, f"{model}: {why}.", how, figures | {"model": model})
