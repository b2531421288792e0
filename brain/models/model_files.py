"""Which of a model's files Brain runs."""

from pathlib import Path

from brain.core.config import (
    DEFAULT_ENCODER_FILE,
    DEFAULT_MODEL,
    DEFAULT_MODEL_FILE,
    EncoderConfig,
    ModelConfig,
    ReaderConfig,
)
from brain.core.errors import ModelError
from brain.core.ports import OnProgress
from brain.models.checksums import record_checksum

TOKENIZER = "tokenizer.json"
ENCODER_WEIGHTS = "model.safetensors"


def file_of(config: ModelConfig) -> str | None:
    return config.file or (DEFAULT_MODEL_FILE if config.model == DEFAULT_MODEL else None)


def is_encoder_checkpoint(folder: Path, config: EncoderConfig) -> bool:
    wants_converting = config.file == DEFAULT_ENCODER_FILE and not (folder / config.file).is_file()
    return wants_converting and (folder / ENCODER_WEIGHTS).is_file() and (folder / TOKENIZER).is_file()


def make_onnx(config: EncoderConfig, checkpoint: Path, shelf: Path, on_progress: OnProgress) -> None:
    from brain.models.convert_encoder import convert

    convert(
        checkpoint,
        shelf / DEFAULT_ENCODER_FILE,
        Path(config.model).name,
        on_progress,
        reader=isinstance(config, ReaderConfig),
    )
    record_checksum(shelf, DEFAULT_ENCODER_FILE)


def choose_gguf(repo: str, names: list[str]) -> str | None:
    ggufs = [name for name in names if name.lower().endswith(".gguf")]
    preferred = [name for name in ggufs if name.lower().endswith("q4_k_m.gguf")] or ggufs
    if len(preferred) > 1:
        raise ModelError(f'{repo} holds several GGUF files; choose one, as in file = "{preferred[0]}".')
    return preferred[0] if preferred else None
