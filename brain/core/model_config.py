"""`[models]`: which models Brain uses, and where they run."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from brain.core.locality import is_private, is_relayed
from brain.core.section import Number, Section, Url

DEFAULT_MODEL = "unsloth/Qwen3-4B-Instruct-2507-GGUF"
DEFAULT_MODEL_FILE = "Qwen3-4B-Instruct-2507-Q4_K_M.gguf"
FALLBACK_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_ENCODER_FILE = "onnx/model_quantized.onnx"
DEFAULT_READER = "deepset/tinyroberta-squad2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MOST_SERVERS = 32


def addresses_in(given: object) -> list[Any]:
    """A list, or one string with commas between its addresses, as a command line has them. Each counts once."""
    if isinstance(given, str):
        given = re.split(r"[,\s]+(?=https?://)", given.strip(), flags=re.IGNORECASE)
    if not isinstance(given, list | tuple):
        return [] if given is None else [given]
    once: dict[str, Any] = {}
    for each in given:
        once.setdefault(str(each).strip().rstrip("/").lower(), each)
    return list(once.values())


def _room_names(value: object) -> object:
    return [part for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _room_name(value: str) -> str:
    if not value.lstrip("#@ "):
        raise ValueError('should name each room, as in ["#legal", "@noor", "dm"]')
    return value


def _provider_name(value: object) -> object:
    return value.strip().lower().replace("_", "-").replace(".", "-") if isinstance(value, str) else value


Price = Annotated[Number, Field(ge=0, le=100_000)]
ProviderName = Annotated[Literal["llama-cpp", "ollama", "openai", "anthropic"], BeforeValidator(_provider_name)]


class ModelConfig(Section):
    provider: ProviderName = Field("llama-cpp", description="`llama-cpp`, `ollama`, `openai` or `anthropic`.")
    model: str = Field(
        DEFAULT_MODEL,
        min_length=1,
        description="The server's name for it. For llama-cpp: a hub repository, a GGUF file or a checkpoint folder.",
    )
    file: str | None = Field(None, description="Which GGUF of the repository; its Q4_K_M if unset.")
    url: Url | None = Field(
        None, description="The model server, or a list of them; the provider's usual address if unset."
    )
    urls: tuple[Url, ...] = ()  # all that `url` was given, of which it keeps the first
    local: bool | None = Field(
        None, description="Whether it may read local-only rooms. If unset, true in process or at a private address."
    )
    fallback: "ModelConfig | None" = Field(
        None, description="A table with these same keys: the model that answers when this one cannot. None if unset."
    )
    api_key: SecretStr | None = Field(None, description="If unset, `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`, or none.")
    context_tokens: int | None = Field(
        None, ge=256, description="The window that prompts are fitted to: 4,096 if unset, 32,768 for Anthropic."
    )
    reply_tokens: int | None = Field(
        None, ge=16, description="The longest reply: 768 for llama-cpp if unset, else what the window has room for."
    )
    small: bool | None = Field(
        None, description="Check answers from memory more strictly. If unset, true for llama-cpp and Ollama."
    )
    parallel: int = Field(1, ge=1, le=64, description="Calls at once to each server. llama-cpp always runs one.")
    timeout_seconds: float = Field(300, gt=0, description="How long a server may stay silent in a call.")
    health_seconds: Number = Field(
        5, ge=0.05, le=3600, description="How often servers are checked, if there are several or there is a fallback."
    )
    spacing_seconds: Number | None = Field(
        None, ge=0, le=30, description="The least time between calls to a server: if unset, 0.25 with agents, else 0."
    )
    threads: int | None = Field(None, ge=1, description="llama-cpp: CPU threads; the cores allowed if unset.")
    batch_tokens: int | None = Field(
        None, ge=16, le=8192, description="llama-cpp: how many tokens of a prompt are read at once; tuned if unset."
    )
    gpu_layers: int = Field(0, ge=-1, description="llama-cpp: layers on the GPU, -1 for all. Needs a GPU build.")
    input_price: Price = Field(0, description="Dollars for a million tokens read, by which spend is shown.")
    output_price: Price = Field(0, description="Dollars for a million tokens written.")

    @model_validator(mode="before")
    @classmethod
    def _one_server_or_several(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or (values.get("url") is None and not values.get("urls")):
            return values
        first, listed = addresses_in(values.get("url")), addresses_in(values.get("urls"))
        if first and listed and first not in (listed, listed[:1]):
            raise ValueError("has both url and urls, and url alone should list every server")
        if not 0 < len(urls := listed or first) <= MOST_SERVERS:
            raise ValueError(f"should have from 1 to {MOST_SERVERS} addresses in its url")
        return {**values, "url": urls[0], "urls": urls}

    @model_validator(mode="after")
    def _server_needs_a_model(self) -> Self:
        if self.provider != "llama-cpp" and "model" not in self.model_fields_set:
            raise ValueError(f'needs model = "…", the name that the {self.provider} server knows it by')
        if self.provider == "llama-cpp" and self.url:
            raise ValueError('has a url, so it needs provider = "ollama", "openai" or "anthropic"')
        if self.provider == "llama-cpp" and self.local is False:
            raise ValueError("runs in Brain's own process, so it cannot have local = false")
        if self.fallback and self.fallback.fallback:
            raise ValueError("has a fallback with a fallback of its own, and there can be only one")
        return self

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy that is given one `url` has no other server."""
        if update and "url" in update and "urls" not in update:
            update = {**update, "urls": (update["url"],) if update["url"] else ()}
        return super().model_copy(update=update, deep=deep)

    @property
    def is_local(self) -> bool:
        """Whether all that it reads stays on the operator's own machines."""
        if self.provider == "llama-cpp":
            return True
        if is_relayed(self.model):
            return False
        if self.local is not None:
            return self.local
        if not self.urls:
            return self.provider == "ollama"
        return self.provider != "anthropic" and all(map(is_private, self.urls))

    @property
    def slots(self) -> int:
        """How many calls it takes at once, with every server up."""
        return 1 if self.provider == "llama-cpp" else self.parallel * (len(self.urls) or 1)

    @property
    def with_fallback(self) -> "tuple[ModelConfig, ...]":
        return (self, self.fallback) if self.fallback else (self,)

    @property
    def window(self) -> int:
        return self.context_tokens or (32_768 if self.provider == "anthropic" else 4096)

    @property
    def longest_reply(self) -> int:
        return self.reply_tokens or (768 if self.provider == "llama-cpp" else min(self.window, 8192))

    def cost_of(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * self.input_price + completion_tokens * self.output_price) / 1e6

    @property
    def is_small(self) -> bool:
        return self.provider in ("llama-cpp", "ollama") if self.small is None else self.small


def _encoder_name(value: str) -> str:
    return MULTILINGUAL_ENCODER if value.lower() == "multilingual" else value


class EncoderConfig(Section):
    model: Annotated[str, AfterValidator(_encoder_name)] = Field(
        DEFAULT_ENCODER, min_length=1, description="`multilingual`, or a hub repository or folder with tokenizer.json."
    )
    file: str = Field(
        DEFAULT_ENCODER_FILE, description="The ONNX file in it. If unset and absent, BERT safetensors are converted."
    )


class ReaderConfig(EncoderConfig):
    model: str = Field(DEFAULT_READER, min_length=1, description="A hub repository or folder that holds this model.")
    file: str = Field(DEFAULT_ENCODER_FILE, description="The ONNX file in it, which Brain makes from its safetensors.")
    enabled: bool = Field(True, description="Whether it helps a small main model to judge an unprompted answer.")


class ModelsConfig(Section):
    main: ModelConfig = ModelConfig()
    encoder: EncoderConfig = EncoderConfig()
    reader: ReaderConfig = ReaderConfig()
    triage: ModelConfig | None = None
    local_only: Annotated[tuple[Annotated[str, AfterValidator(_room_name)], ...], BeforeValidator(_room_names)] = Field(
        (),
        max_length=2000,
        description="Rooms whose words reach no remote model: `#name`, an id, `@person` for their DM, `dm` for all.",
    )
