"""Whether a model server's address plainly keeps what is sent to it on the operator's own network."""

import re
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

_NETWORKS = tuple(
    map(ip_network, ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1/128", "fc00::/7"))
)
_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
_ONE_WORD = re.compile(r"[a-z][a-z\d_-]*")  # not a digit first: a bare number is an address in disguise


def is_private(url: str) -> bool:
    """By the address as it is written. No name is looked up, since the answer could change between two calls."""
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return bool(_ONE_WORD.fullmatch(host)) or host.removesuffix(".").endswith(_SUFFIXES)
    return any(address in network for network in _NETWORKS)


def is_relayed(model: str) -> bool:
    """Ollama passes calls for such a model on to its makers' servers."""
    return model.lower().endswith((":cloud", "-cloud"))
