"""Turns a Llama-architecture safetensors checkpoint into a quantised GGUF."""

import ctypes
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from brain.core.errors import ModelError
from brain.core.ports import OnProgress, Progress
from brain.models.checkpoint import Weights, read_json
from brain.models.native import llama_cpp

# Four bits ruin a very small model, and save it little.
_EIGHT_BITS_BELOW = 500_000_000


@dataclass(frozen=True)
class _Tensor:
    name: str
    weights: Weights
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def written_as(self) -> np.dtype[Any]:
        return np.dtype(np.float16 if len(self.shape) > 1 else np.float32)

    def read(self) -> NDArray[Any]:
        return self.weights.read(self.name).astype(self.written_as)


def check_convertible(checkpoint: Path) -> None:
    config, tokenizer = read_json(checkpoint / "config.json"), read_json(checkpoint / "tokenizer.json")
    obstacle = None
    if config.get("model_type") != "llama":
        obstacle = f"its architecture is {config.get('model_type')}, not Llama"
    elif config.get("rope_scaling"):
        obstacle = "it scales its position encoding"
    elif _pre_tokenizer(tokenizer) is None:
        obstacle = "its tokenizer is not byte-level BPE"
    if obstacle:
        raise ModelError(f"Brain cannot convert this checkpoint, as {obstacle}; use a GGUF of it instead.")


def convert(checkpoint: Path, folder: Path, name: str, on_progress: OnProgress) -> Path:
    check_convertible(checkpoint)
    folder.mkdir(parents=True, exist_ok=True)
    unquantised, quantised = folder / "f16.partial", folder / "quantised.partial"
    try:
        tensors = list(_tensors(checkpoint))
        _write(checkpoint, tensors, unquantised, name, on_progress)
        kind = "Q8_0" if sum(tensor.size for tensor in tensors) < _EIGHT_BITS_BELOW else "Q4_K_M"
        on_progress(Progress(f"Quantising {name} to {kind}"))
        parameters = llama_cpp.llama_model_quantize_default_params()
        parameters.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
        if llama_cpp.llama_model_quantize(bytes(unquantised), bytes(quantised), ctypes.byref(parameters)):
            raise ModelError(f"llama.cpp could not quantise {name}; check the free space in {folder}.")
        return quantised.replace(folder / f"{name}-{kind}.gguf")
    except (KeyError, ValueError, struct.error, MemoryError) as error:
        raise ModelError(f"The checkpoint in {checkpoint} is damaged ({error!r}); fetch it again.") from error
    finally:
        unquantised.unlink(missing_ok=True)
        quantised.unlink(missing_ok=True)


def _write(checkpoint: Path, tensors: list[_Tensor], target: Path, name: str, on_progress: OnProgress) -> None:
    config = read_json(checkpoint / "config.json")
    heads = config["num_attention_heads"]
    key_heads = config.get("num_key_value_heads", heads)
    head_size = config.get("head_dim") or config["hidden_size"] // heads

    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(name)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(key_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_theta") or config.get("rope_parameters", {}).get("rope_theta", 1e4))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    _add_vocabulary(writer, checkpoint, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for tensor in tensors:
        gguf_name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if gguf_name is None:
            raise ValueError(f"unexpected tensor {tensor.name}")
        writer.add_tensor_info(gguf_name, tensor.shape, tensor.written_as, tensor.size * tensor.written_as.itemsize)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, tensor in enumerate(tensors, 1):
            data = tensor.read()
            if ".q_proj." in tensor.name or ".k_proj." in tensor.name:
                data = _pair_rotary_rows(data, head_size)
            writer.write_tensor_data(data)
            on_progress(Progress(f"Converting {name}", done, len(tensors), "tensors"))
    finally:
        writer.close()


def _pair_rotary_rows(weights: NDArray[Any], head_size: int) -> NDArray[Any]:
    """The checkpoint rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    within_head = np.arange(head_size).reshape(2, -1).T.ravel()
    rows = np.arange(0, len(weights), head_size)[:, None] + within_head
    return weights.take(rows.ravel(), axis=0)


def _add_vocabulary(writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(checkpoint / "tokenizer.json")
    tokens = [f"[PAD{index}]" for index in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added.get("special") else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_pre_tokenizer(tokenizer) or "")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer, quiet=True)


def _pre_tokenizer(tokenizer: dict[str, Any]) -> str | None:
    """llama.cpp's name for the way that text is split before merging."""
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = tuple(step.get("type") for step in splitter.get("pretokenizers", [splitter]))
    known = {("Digits", "ByteLevel"): "smollm", ("Split", "ByteLevel"): "llama-bpe", ("ByteLevel",): "gpt-2"}
    return known.get(steps) if tokenizer.get("model", {}).get("type") == "BPE" else None


def _tensors(checkpoint: Path) -> Iterator[_Tensor]:
    for path in sorted(checkpoint.glob("*.safetensors")):
        weights = Weights(path)
        for name, shape in weights.shapes().items():
            if not name.endswith("inv_freq"):
                yield _Tensor(name, weights, shape)
