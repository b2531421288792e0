"""A sentence-transformers checkpoint of a few kilobytes, with random weights."""

import json
import struct

import numpy as np

WORDS = ["[UNK]", "red", "green", "blue"]
WIDTH = 8


def tiny_bert(pooling="mean_tokens", **settings) -> dict[str, bytes]:
    """Its files, by name."""
    config = {"model_type": "bert", "hidden_size": WIDTH, "num_attention_heads": 2, "num_hidden_layers": 1}
    vocabulary = {word: index for index, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": vocabulary,
        },
    }
    files = {
        "config.json": config | settings,
        "tokenizer.json": tokenizer,
        "1_Pooling/config.json": {f"pooling_mode_{pooling}": True},
    }
    return {name: json.dumps(content).encode() for name, content in files.items()} | {"model.safetensors": _weights()}


def _weights() -> bytes:
    tables = {"word": len(WORDS), "position": 512, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, WIDTH) for name, rows in tables.items()}
    dense = ["attention.self.query", "attention.self.key", "attention.self.value"]
    for name in [*dense, "attention.output.dense", "intermediate.dense", "output.dense"]:
        shapes |= {f"encoder.layer.0.{name}.weight": (WIDTH, WIDTH), f"encoder.layer.0.{name}.bias": (WIDTH,)}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        shapes |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    header, data, random = {}, b"", np.random.default_rng(0)
    for name, shape in shapes.items():
        values = random.normal(1 if name.endswith("LayerNorm.weight") else 0, 0.2, shape).astype("<f2").tobytes()
        header[name] = {"dtype": "F16", "shape": shape, "data_offsets": [len(data), len(data) + len(values)]}
        data += values
    described = json.dumps(header).encode()
    return struct.pack("<Q", len(described)) + described + data
