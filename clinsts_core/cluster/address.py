"""Where the scheduler is, and whether patient text may travel there."""

from __future__ import annotations

import re
import ssl
from dataclasses import dataclass

from clinsts_core import config
from clinsts_core.addresses import is_loopback
from clinsts_core.errors import ClinSTSError

_ADDRESS = re.compile(
    r"(?:(?P<scheme>tcp|tls)://)?(?P<host>[\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>\d{1,5})", re.ASCII
)
_TLS_NAMES = ", ".join(config.DASK_TLS_VARIABLES)


@dataclass(frozen=True)
class Credentials:
    authority: str
    certificate: str
    key: str


@dataclass(frozen=True)
class Scheduler:
    address: str
    # None only on loopback.
    credentials: Credentials | None

    def may_reach(self, worker: str) -> bool:
        """A scheduler on loopback can still have workers elsewhere."""
        parts = _ADDRESS.fullmatch(worker)
        if parts is None:
            return False
        if self.credentials is not None:
            return parts["scheme"] == "tls"
        return is_loopback(parts["host"].strip("[]"))


def checked_scheduler(address: str, tls_files: tuple[str | None, ...]) -> Scheduler:
    """Makes no connection and no name lookup."""
    parts = _ADDRESS.fullmatch(address)
    if parts is None or not 0 < int(parts["port"]) < 2**16:
        raise ClinSTSError(
            f"{config.DASK_VARIABLE} is not the address of a Dask scheduler.",
            "Give it as tls://HOST:PORT, or as tcp://127.0.0.1:PORT on this machine.",
        )
    scheme = parts["scheme"] or ("tls" if any(tls_files) else "tcp")
    address = f"{scheme}://{parts['host']}:{parts['port']}"
    if scheme == "tls":
        return Scheduler(address, _checked_credentials(tls_files))
    if not is_loopback(parts["host"].strip("[]")):
        raise ClinSTSError(
            f"Patient text would travel to {address} unencrypted, so nothing was sent.",
            f"Start the cluster with mutual TLS, give a tls:// address, and set {_TLS_NAMES}.",
        )
    if any(tls_files):
        raise ClinSTSError(
            f"Certificates are set, but {address} would not use them.",
            f"Give a tls:// address, or unset {_TLS_NAMES}.",
        )
    return Scheduler(address, None)


def _checked_credentials(files: tuple[str | None, ...]) -> Credentials:
    named = zip(config.DASK_TLS_VARIABLES, files, strict=True)
    if unset := [variable for variable, file in named if not file]:
        raise ClinSTSError(
            "The cluster needs mutual TLS, and not all of its files are named.",
            f"Set {', '.join(unset)}.",
        )
    credentials = Credentials(*map(str, files))
    try:
        context = ssl.create_default_context(cafile=credentials.authority)
        # Without a password, OpenSSL would wait for one on the terminal.
        context.load_cert_chain(credentials.certificate, credentials.key, password="")
    except OSError as error:
        raise ClinSTSError(
            f"The cluster's TLS files can't be used ({error.strerror}).",
            f"Check that {_TLS_NAMES} name readable PEM files, and that the key is the "
            "certificate's own and has no passphrase.",
        ) from None
    return credentials
