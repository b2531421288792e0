"""`[models]`: which models Brain uses, and where they run."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from brain.core.section import Section, Url, a_number

DEFAULT_MODEL = "unsloth/Qwen3-4B-Instruct-2507-GGUF"
DEFAULT_MODEL_FILE = "Qwen3-4B-Instruct-2507-Q4_K_M.gguf"
FALLBACK_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_ENCODER_FILE = "onnx/model_quantized.onnx"
DEFAULT_READER = "deepset/tinyroberta-squad2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _provider_name(value: object) -> object:
    return value.strip().lower().replace("_", "-").replace(".", "-") if isinstance(value, str) else value


Price = Annotated[float, BeforeValidator(a_number), Field(ge=0, le=100_000)]
ProviderName = Annotated[Literal["llama-cpp", "ollama", "openai", "anthropic"], BeforeValidator(_provider_name)]


class ModelConfig(Section):
    provider: ProviderName = Field("llama-cpp", description="`llama-cpp`, `ollama`, `openai` or `anthropic`.")
    model: str = Field(
        DEFAULT_MODEL,
        min_length=1,
        description="The server's name for it. For llama-cpp: a hub repository, a GGUF file or a checkpoint folder.",
    )
    file: str | None = Field(None, description="Which GGUF of the repository; its Q4_K_M if unset.")
    url: Url | None = Field(None, description="The model server; the provider's usual address if unset.")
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
    parallel: int = Field(1, ge=1, le=64, description="Calls at once to a server. llama-cpp always runs one.")
    timeout_seconds: float = Field(300, gt=0, description="How long a server may stay silent in a call.")
    spacing_seconds: Annotated[float, BeforeValidator(a_number)] | None = Field(
        None, ge=0, le=30, description="The least time between calls to a server: if unset, 0.25 with agents, else 0."
    )
    threads: int | None = Field(None, ge=1, description="llama-cpp: CPU threads; the cores allowed if unset.")
    batch_tokens: int | None = Field(
        None, ge=16, le=8192, description="llama-cpp: how many tokens of a prompt are read at once; tuned if unset."
    )
    gpu_layers: int = Field(0, ge=-1, description="llama-cpp: layers on the GPU, -1 for all. Needs a GPU build.")
    input_price: Price = Field(0, description="Dollars for a million tokens read, by which spend is shown.")
    output_price: Price = Field(0, description="Dollars for a million tokens written.")

    @model_validator(mode="after")
    def _server_needs_a_model(self) -> Self:
        if self.provider != "llama-cpp" and "model" not in self.model_fields_set:
            raise ValueError(f'needs model = "…", the name that the {self.provider} server knows it by')
        if self.provider == "llama-cpp" and self.url:
            raise ValueError('has a url, so it needs provider = "ollama", "openai" or "anthropic"')
        return self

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
