"""`[network]`: the way out of the box, and whom an offline box may reach."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from brain.core.endpoints import Endpoint, readable
from brain.core.section import Section, as_list


def with_scheme(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"


def _proxy(value: SecretStr) -> SecretStr | None:
    if not (written := value.get_secret_value().strip()):
        return None
    address = with_scheme(written)
    if not address.lower().startswith(("http://", "https://")) or not list(readable(address)):
        raise ValueError('should be an HTTP proxy, as in "http://proxy.example:3128"')
    return SecretStr(address)


def _endpoint(value: str) -> str:
    try:
        Endpoint.written(value)
    except ValueError:
        raise ValueError('should list each host by itself, as in ["gpu:8000", "*.example", "10.0.0.0/24"]') from None
    return value


class NetworkConfig(Section):
    allow: Annotated[tuple[Annotated[str, AfterValidator(_endpoint)], ...], BeforeValidator(as_list)] = Field(
        (),
        max_length=1000,
        description="What else `offline = true` lets through: `host`, `host:port`, `*.domain`, a network or a URL.",
    )
    proxy: Annotated[SecretStr, AfterValidator(_proxy)] | None = Field(
        None, description="The HTTP proxy for Slack and the model hub; `HTTPS_PROXY` if unset. May hold a password."
    )
    ca_file: str = Field(
        "", description="Certificates to trust beside the system's, PEM or DER. A relative path starts at the home."
    )
