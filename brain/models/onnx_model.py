"""A transformer in ONNX Runtime, with its tokenizer. Everything here blocks."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brain.core.errors import ModelError
from brain.models.library import TOKENIZER

_TOKENS_FOR_ONE_THREAD = 256  # on a busy box, threads that wait for each other are several times slower than one


class OnnxModel:
    def __init__(self, role: str, folder: Path, file: str, most_tokens: int, threads: int = 1) -> None:
        import tokenizers

        try:
            tokenizer = tokenizers.Tokenizer.from_file(folder / TOKENIZER)
            tokenizer.truncation, tokenizer.padding = tokenizers.Truncation(most_tokens), None
            self.tokenizer: Any = tokenizer.compile()
            self._lone_session = _session(folder / file, 1)
            self._session = _session(folder / file, threads) if threads > 1 else self._lone_session
        except Exception as error:  # neither library has a base class for its errors
            raise ModelError(f"The {role} in {folder} is damaged; run `brain models pull`.") from error

    def run(self, batch: list[list[int]]) -> NDArray[np.float32]:
        """Its first output. Where that has a row for each token, those of padding are zero."""
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        session = self._lone_session if ids.size <= _TOKENS_FOR_ONE_THREAD else self._session
        inputs = {wanted.name: offered[wanted.name] for wanted in session.get_inputs()}
        output: NDArray[np.float32] = session.run(None, inputs)[0]
        if output.ndim == 3:
            output[mask == 0] = 0
        return output


def _session(model: Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Between calls its threads would otherwise spin on the cores that the language model needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
