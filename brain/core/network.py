"""Applies `offline` and `[network]` to this process."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from brain.core.box_settings.network import with_scheme
from brain.core.config import Config
from brain.core.egress import keep_to
from brain.core.endpoints import Endpoint, named_in, readable
from brain.core.home import Home
from brain.core.trust import trust

_PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")

_proxy: str | None = None


def apply_network(config: Config, home: Home) -> None:
    """Each call replaces the last."""
    global _proxy
    network = config.network
    _proxy = network.proxy.get_secret_value() if network.proxy else None
    keep_to(listed_endpoints(config) if config.offline else None)
    trust(home.path / Path(network.ca_file).expanduser() if network.ca_file else None)


def listed_endpoints(config: Config) -> set[Endpoint]:
    slack, network = config.slack, config.network
    proxies = [*_proxies_in_environment(), *([network.proxy.get_secret_value()] if network.proxy else [])]
    of_slack = [f"*.{urlsplit(slack.api_url).hostname}", *slack.file_hosts]
    return {*named_in(config.model_dump(warnings=False)), *readable(*of_slack, *proxies, *network.allow)}


def configured_proxy(url: str) -> str | None:
    """`network.proxy`, unless NO_PROXY exempts this address."""
    return None if is_exempt(url) else _proxy


def slack_proxy(url: str) -> str | None:
    """The socket's address is no https:// one, so the scheme does not choose among the variables."""
    usable = (proxy for proxy in _proxies_in_environment() if proxy.lower().startswith("http"))
    return None if is_exempt(url) else _proxy or next(usable, None)


def is_exempt(url: str) -> bool:
    from urllib.request import proxy_bypass  # slow to import

    parts = urlsplit(url)
    return bool(proxy_bypass(parts.hostname or "") or proxy_bypass(parts.netloc.rpartition("@")[2]))


def _proxies_in_environment() -> list[str]:
    return [with_scheme(proxy) for name in _PROXY_VARIABLES if (proxy := os.environ.get(name, "").strip())]
