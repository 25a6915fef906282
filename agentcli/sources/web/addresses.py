"""Keeping page requests away from this machine and its private networks."""

import ipaddress
import socket

from agentcli.base.errors import ServiceError, UsageError

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def public_address(host: str) -> str:
    """Resolve the host and return one IP address. Raise if any of its addresses is not public."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise ServiceError(f"Cannot find the host {host}.", "Check the network.") from error
    addresses = [str(entry[4][0]) for entry in found]
    if not all(map(is_public, addresses)):
        raise UsageError(f"{host} is a private address, so it is not fetched.")
    return min(addresses, key=lambda address: ":" in address)  # IPv4 works in more places.


def is_public(text: str) -> bool:
    """Return whether an IP address is public. An IPv4 address inside an IPv6 one counts as IPv4."""
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local:
            return False
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not (address.is_multicast or address.is_reserved)
