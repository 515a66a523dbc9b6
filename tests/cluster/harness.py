"""A real Dask cluster on loopback, started with Dask's own commands."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from clinsts_core import config
from clinsts_core.cluster.configured import Cluster
from clinsts_core.errors import ClinSTSError

ROOT = Path(__file__).parents[2]
PATIENCE = 300
ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.1)
    return found


def make_certificates(folder):
    """An authority, a certificate that it signed, and that one's key."""
    folder.mkdir()
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for options in (
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=member -keyout node.key -out node.pem -CA ca.pem -CAkey ca.key",
    ):
        subprocess.run(f"{new} {options}".split(), cwd=folder, check=True, capture_output=True)
    return tuple(str(folder / name) for name in ("ca.pem", "node.pem", "node.key"))


class Member:
    """A scheduler's or worker's process. All that it writes, its log too, is in its folder."""

    def __init__(self, folder, command, arguments, environment=()):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        own = {"TMPDIR": str(folder), "HF_HOME": str(folder / "hub"), "HF_HUB_OFFLINE": "1"}
        quiet = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
        quiet["DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL"] = "500ms"
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.{command}", *ON_LOOPBACK, *arguments],
                cwd=ROOT,
                env={**os.environ, **own, **quiet, **dict(environment)},
                stdout=log,
                stderr=log,
            )

    @property
    def copies(self):
        return list(self.folder.glob("dask-scratch-space*/worker-*/clinsts-lease-*"))

    def kill(self):
        self.process.kill()
        self.process.wait()


class LocalCluster:
    def __init__(self, folder, tls):
        self.folder, self.members, self.workers = folder, [], []
        self.files = make_certificates(folder / "tls") if tls else (None, None, None)
        flags = zip(("--tls-ca-file", "--tls-cert", "--tls-key"), self.files, strict=True)
        self._tls = [word for flag in flags for word in flag] if tls else []

    def __enter__(self):
        file = self.folder / "scheduler.json"
        arguments = ["--port", "0", "--scheduler-file", str(file), *self._tls]
        self.scheduler = Member(self.folder / "scheduler", "dask_scheduler", arguments)
        self.members.append(self.scheduler)

        def address():
            assert self.scheduler.process.poll() is None
            with suppress(FileNotFoundError, ValueError):
                return json.loads(file.read_text())["address"]

        self.address = wait_for(address)
        self.spread = Cluster(self.address, self.files)
        return self

    def __exit__(self, *_):
        for member in self.members:
            member.kill()

    def start_worker(self, **environment):
        folder = self.folder / f"worker{len(self.members)}"
        arguments = [self.address, "--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
        arguments += ["--preload", "tests.cluster.preload", *self._tls]
        self.members.append(worker := Member(folder, "dask_worker", arguments, environment))
        self.workers.append(worker)
        return worker

    def have_workers(self, count):
        self.workers = [worker for worker in self.workers if worker.process.poll() is None]
        while len(self.workers) < count:
            self.start_worker()

        def all_there():
            assert all(worker.process.poll() is None for worker in self.workers)
            with suppress(ClinSTSError):
                return len(self.spread.workers()) == count

        wait_for(all_there)

    def configure(self, monkeypatch):
        monkeypatch.setenv(config.DASK_VARIABLE, self.address)
        for variable, file in zip(config.DASK_TLS_VARIABLES, self.files, strict=True):
            monkeypatch.setenv(variable, file or "")
