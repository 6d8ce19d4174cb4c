"""Where a request to a model ends up."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

OLLAMA_CLOUD = "ollama.com"


def host_of(address: str) -> str:
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def is_loopback(address: str) -> bool:
    host = host_of(address)
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def is_cloud_model(name: str) -> bool:
    """Ollama passes a model with such a tag on to its own servers, even from a local address."""
    return bool(re.search(r"(?i):([^:/]*-)?cloud$", name.strip()))
