"""What every table of the settings has in common."""

from typing import Annotated
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict


def _http_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address that starts with http:// or https://")
    return value


def a_number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def as_list(value: object) -> object:
    """One name may stand for a list of one."""
    return [value] if isinstance(value, str) else value


def comma_separated(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def setting_called(written: str) -> str:
    return written.strip().lower().replace("-", "_")


def zone_called(value: str) -> str:
    known = {name.lower(): name for name in available_timezones()} if value else {"": ""}
    if value.lower().replace(" ", "_") not in known:
        raise ValueError('should name a time zone, as in "Europe/Berlin"')
    return known[value.lower().replace(" ", "_")]


Number = Annotated[float, BeforeValidator(a_number)]
Count = Annotated[int, BeforeValidator(a_number)]
TimeZone = Annotated[str, AfterValidator(zone_called)]
Url = Annotated[str, AfterValidator(_http_url)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)
