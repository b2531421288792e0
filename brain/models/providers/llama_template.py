"""A GGUF's chat template, behind which nobody's text can pass for a control token."""

import re
from typing import Any

from llama_cpp.llama_chat_format import CHATML_CHAT_TEMPLATE, Jinja2ChatFormatter

from brain.core.errors import ModelError
from brain.models.chat import Request
from brain.models.providers.llama_dialects import Chat, dialect_of, plain_chat
from brain.models.structured import is_step, spelled_out


class Template:
    def __init__(self, metadata: dict[str, str], markers: list[str], *, bos: str, eos: str) -> None:
        source = metadata.get("tokenizer.chat_template", CHATML_CHAT_TEMPLATE)
        self._formatter = Jinja2ChatFormatter(source, eos_token=eos, bos_token=bos)
        self._markers = re.compile("|".join(re.escape(m) for m in markers if len(m.strip()) > 1) or "(?!)")
        self.dialect = dialect_of(metadata, self._render)

    def prompt(self, request: Request) -> str:
        try:
            return self._render(self.dialect.chat(request) if is_step(request) else plain_chat(spelled_out(request)))
        except ValueError as error:
            raise ModelError(f"The model's chat template refused the prompt ({error}); use another model.") from error

    def _render(self, chat: Chat) -> str:
        try:
            return self._formatter(**self._defused(chat), enable_thinking=False).prompt
        except Exception as error:  # a template is a program, and can fail as any does
            raise ValueError(str(error)) from error

    def _defused(self, value: Any) -> Any:
        """A marker such as <|im_start|> typed in a message would otherwise be a real control token."""
        if isinstance(value, dict):
            return {self._defused(key): self._defused(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self._defused, value))
        if isinstance(value, str):
            return self._markers.sub(lambda marker: f"{marker[0][0]} {marker[0][1:]}", value)
        return value
