"""Tells this machine's own addresses from all others, without a name lookup."""

from __future__ import annotations

import ipaddress


def is_loopback(host: str | None) -> bool:
    if host is not None and host.lower() == "localhost":
        return True
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
