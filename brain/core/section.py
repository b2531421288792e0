"""What every table of the settings has in common."""

from typing import Annotated
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict


def _http_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address that starts with http:// or https://")
    return value


def a_number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def zone_called(value: str) -> str:
    known = {name.lower(): name for name in available_timezones()} if value else {"": ""}
    if value.lower().replace(" ", "_") not in known:
        raise ValueError('should name a time zone, as in "Europe/Berlin"')
    return known[value.lower().replace(" ", "_")]


TimeZone = Annotated[str, AfterValidator(zone_called)]
Url = Annotated[str, AfterValidator(_http_url)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)
