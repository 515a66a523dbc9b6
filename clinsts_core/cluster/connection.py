"""A connection to the scheduler, and which of its workers may be given patient text."""

from __future__ import annotations

import asyncio
import logging
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, Security
from distributed.versions import VersionMismatchWarning

from clinsts_core import config
from clinsts_core.cluster import machine
from clinsts_core.cluster.address import Scheduler
from clinsts_core.errors import ClinSTSError

SECONDS_TO_CONNECT = 10.0
# Longer, for a machine that is known to be there and may be busy.
SECONDS_TO_ANSWER = 30.0

_SAME_RELEASE = "Install this server's ClinSTS there, with its requirements.txt, and restart it."

log = logging.getLogger(__name__)


class Connection:
    def __init__(self, scheduler: Scheduler, client: Any) -> None:
        self.scheduler, self.client = scheduler, client
        # For each worker that was examined: its processor, or None if it is not to be used.
        self._processors: dict[str, str | None] = {}

    def require_workers(self) -> dict[str, str]:
        """Each worker's processor, by address. One that is unfit is an error."""
        for address in self._statuses():
            self._processors[address] = self._examine(address)
        if found := {address: kind for address, kind in self._processors.items() if kind}:
            return found
        raise ClinSTSError(
            f"The Dask scheduler at {self.scheduler.address} has no workers.",
            f"Start some with `dask worker`, or unset {config.DASK_VARIABLE} to work here.",
        )

    def workers(self) -> dict[str, bool]:
        """Whether each fit worker takes tasks now. An unfit newcomer must not end hours of work."""
        statuses = self._statuses()
        known = self._processors
        self._processors = {address: known[address] for address in statuses if address in known}
        for address in statuses.keys() - known.keys():
            try:
                self._processors[address] = self._examine(address)
            except ClinSTSError as error:
                log.warning("A worker is left out. %s", error)
                self._processors[address] = None
        return {at: status == "running" for at, status in statuses.items() if self._processors[at]}

    def examine_scheduler(self) -> None:
        """It unpickles each task's function, so it needs ClinSTS too."""
        who = f"The Dask scheduler at {self.scheduler.address}"
        try:
            found = self.client.run_on_scheduler(
                machine.describe, callback_timeout=SECONDS_TO_ANSWER
            )
        except OSError:
            raise self._lost() from None
        except Exception as error:  # whatever the other machine raised
            found = error
        _require_same(who, found, ("clinsts", "distributed", "Python"))

    def _statuses(self) -> dict[str, str]:
        try:
            asking = asyncio.run_coroutine_threadsafe(
                self.client.scheduler.identity(n_workers=-1), self.client.loop.asyncio_loop
            )
            deadline = time.monotonic() + SECONDS_TO_ANSWER
            # Dask would go on knocking at a scheduler that it knows to have gone.
            while not wait([asking], timeout=0.25).done:
                if self.client.status != "running" or time.monotonic() > deadline:
                    asking.cancel()
                    raise TimeoutError
            identity = asking.result()
        except (OSError, RuntimeError, AttributeError):  # the last two from a client that closed
            raise self._lost() from None
        return {address: worker["status"] for address, worker in identity["workers"].items()}

    def _examine(self, address: str) -> str | None:
        """None for a worker that has just gone."""
        who = f"The Dask worker {address}"
        if not self.scheduler.may_reach(address):
            raise ClinSTSError(
                f"{who} would be sent patient text without TLS, so nothing was sent to it.",
                "Stop that worker, or start the whole cluster with mutual TLS.",
            )
        try:
            found = self.client.run(
                machine.describe,
                workers=[address],
                on_error="return",
                callback_timeout=SECONDS_TO_ANSWER,
            )[address]
        except OSError as error:
            found = error
        if isinstance(found, OSError):
            if address not in self._statuses():
                return None
            raise ClinSTSError(
                f"{who} does not answer.",
                "Restart it, and check that the scheduler's machine can reach that address.",
            )
        _require_same(who, found, tuple(machine.describe()["versions"]))
        return str(found["processor"])

    def _lost(self) -> ClinSTSError:
        return ClinSTSError(
            f"The connection to the Dask scheduler at {self.scheduler.address} was lost.",
            "Start the cluster and then the work again. Finished folds and models are kept.",
        )


@contextmanager
def connected(scheduler: Scheduler) -> Iterator[Connection]:
    client = _client(scheduler)
    try:
        connection = Connection(scheduler, client)
        connection.examine_scheduler()
        yield connection
    finally:
        with suppress(OSError):
            client.close()


def _client(scheduler: Scheduler) -> Any:
    files = scheduler.credentials
    security = Security(
        require_encryption=files is not None,
        tls_ca_file=files and files.authority,
        tls_client_cert=files and files.certificate,
        tls_client_key=files and files.key,
    )
    try:
        with warnings.catch_warnings():
            # The versions that matter are checked next, with a remedy.
            warnings.simplefilter("ignore", VersionMismatchWarning)
            return Client(
                scheduler.address,
                timeout=SECONDS_TO_CONNECT,
                security=security,
                set_as_default=False,
                direct_to_workers=False,
            )
    except Exception as error:  # what is no scheduler may answer with anything
        trust = ", that one authority signed its certificate and this server's" if files else ""
        raise ClinSTSError(
            f"The Dask scheduler at {scheduler.address} can't be reached ({type(error).__name__}).",
            f"Check that it runs{trust}, and that {config.DASK_VARIABLE} is the address that it "
            "prints. Unset that to work on this machine.",
        ) from None


def _require_same(who: str, found: Any, packages: tuple[str, ...]) -> None:
    if isinstance(found, Exception):
        raise ClinSTSError(
            f"{who} has no ClinSTS, or an older one ({type(found).__name__}).", _SAME_RELEASE
        )
    theirs, ours = found["versions"], machine.describe()["versions"]
    if differences := [
        f"{name} {theirs.get(name, 'none')} where this server has {ours[name]}"
        for name in packages
        if theirs.get(name) != ours[name]
    ]:
        raise ClinSTSError(f"{who} has {', and '.join(differences)}.", _SAME_RELEASE)
