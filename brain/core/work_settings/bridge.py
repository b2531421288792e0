"""`[bridge]`: how agents from outside reach Brain."""

from ipaddress import ip_address
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from brain.core.box_settings.watching import own_address
from brain.core.endpoints import Endpoint
from brain.core.section import Count, Number, Section, as_list

WAIT_SECONDS = 50  # Codex gives up on a tool after 60
LONGEST_WAIT_SECONDS = 300


def _name(value: str) -> str:
    try:
        if not set(host := Endpoint.written(value).host) & set("*/"):
            return host
    except ValueError:
        pass
    raise ValueError('should list each name by itself and in full, as in ["brain.example.com"]')


def _origin(value: str) -> str:
    scheme, _, rest = value.lower().removesuffix("/").partition("://")
    if not (scheme and rest) or set(rest) & set("*/ "):
        raise ValueError('should list each origin by itself and in full, as in ["https://tools.example.com"]')
    return f"{scheme}://{rest}"


class BridgeConfig(Section):
    http: bool = Field(False, description="Serve MCP over streamable HTTP, at `/mcp`, for agents on other machines.")
    host: Annotated[str, AfterValidator(own_address)] = Field("127.0.0.1", description="The address to listen on.")
    port: Count = Field(8737, ge=1, le=65_535, description="The port to listen on.")
    names: Annotated[tuple[Annotated[str, AfterValidator(_name)], ...], BeforeValidator(as_list)] = Field(
        (), description="Host names by which clients reach this box. Its address and `localhost` always do."
    )
    origins: Annotated[tuple[Annotated[str, AfterValidator(_origin)], ...], BeforeValidator(as_list)] = Field(
        (), description="The `Origin` headers to let in. A request with any other is refused."
    )
    certificate_file: str = Field("", description="A PEM chain, for TLS. A relative path starts at the home.")
    key_file: str = Field("", description="Its private key, unless that is in the same file.")
    allow_plain_http: bool = Field(False, description="Listen beyond loopback with no TLS, credentials in the clear.")
    wait_seconds: Number = Field(
        WAIT_SECONDS, ge=1, le=LONGEST_WAIT_SECONDS, description="The longest wait for work over HTTP."
    )
    folder: str = Field(
        "", description="Where `brain agent run` keeps agents' folders. Unset, `~/.local/share/brain-agents`."
    )

    @model_validator(mode="after")
    def _private_on_the_way(self) -> Self:
        if self.key_file and not self.certificate_file:
            raise ValueError("has a key_file and no certificate_file")
        if self.http and not (self.certificate_file or self.allow_plain_http or ip_address(self.host).is_loopback):
            raise ValueError(
                "would send credentials over the network unencrypted; set certificate_file, or allow_plain_http = true"
            )
        return self
