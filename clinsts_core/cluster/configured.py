"""The cluster that the server's environment names. Nothing else can name one."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

from clinsts_core import config
from clinsts_core.cluster.address import checked_scheduler
from clinsts_core.errors import ClinSTSError
from clinsts_core.progress import Progress
from clinsts_core.spread import Task

if TYPE_CHECKING:
    from clinsts_core.cluster.connection import Connection

R = TypeVar("R")


def configured_cluster() -> Cluster | None:
    """Checks nothing yet: work that stays on this machine never depends on the cluster."""
    address = config.dask_scheduler()
    return None if address is None else Cluster(address, config.dask_tls_files())


@dataclass(frozen=True)
class Cluster:
    """A `Spread`. Its errors are no `InputError`s, which would discard the finished folds."""

    address: str
    tls_files: tuple[str | None, ...]

    def workers(self) -> dict[str, str]:
        """The processor of each, by address."""
        with self._connected() as connection:
            return connection.require_workers()

    def check(self) -> None:
        self.workers()

    def run(
        self, tasks: Iterable[Task[R]], progress: Progress
    ) -> Generator[tuple[int, R], None, None]:
        with self._connected() as connection:
            from clinsts_core.cluster.dispatch import Dispatch

            connection.require_workers()
            yield from Dispatch(connection, tasks, progress).results()

    def _connected(self) -> AbstractContextManager[Connection]:
        scheduler = checked_scheduler(self.address, self.tls_files)
        if find_spec("distributed") is None:
            raise ClinSTSError(
                f"{config.DASK_VARIABLE} is set, but Dask is not installed.",
                'In the ClinSTS folder, run: pip install ".[dask]"',
            )
        from clinsts_core.cluster.connection import connected

        return connected(scheduler)
