"""Parses OLLAMA_HOST, in every form that Ollama itself accepts."""

import ipaddress
import re

DEFAULT_PORT = 11434
_SCHEME_PORTS = {"http": 80, "https": 443}
_WILDCARDS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:]*):([^:]*)")


def parse_host(value: str) -> str:
    """Return the base URL for a value of OLLAMA_HOST.

    The variable is also the server's bind address, so a wildcard such as 0.0.0.0 means loopback.
    """
    value = value.strip().strip("\"'").strip()
    if value == "ollama.com":
        return "https://ollama.com:443"
    scheme, separator, rest = value.partition("://")
    if separator:
        scheme = scheme.lower()
        port = _SCHEME_PORTS.get(scheme, DEFAULT_PORT)
    else:
        scheme, rest, port = "http", value, DEFAULT_PORT
    authority, _, path = rest.partition("/")
    credentials, at_sign, host = authority.rpartition("@")
    if split := _HOST_AND_PORT.fullmatch(host):
        host = split[1]
        if re.fullmatch(r"[0-9]{1,5}", split[2]) and int(split[2]) <= 65535:
            port = int(split[2])
    return f"{scheme}://{credentials}{at_sign}{_connectable(host)}:{port}/{path}".rstrip("/")


def _connectable(host: str) -> str:
    host = host.strip("[]")
    try:
        host = str(ipaddress.ip_address(host))
    except ValueError:
        return _WILDCARDS.get(host, host)
    host = _WILDCARDS.get(host, host)
    return f"[{host}]" if ":" in host else host
