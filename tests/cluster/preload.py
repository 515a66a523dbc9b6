"""Loaded by the tests' workers: hides the server's disk, and lets a test hold a task half way."""

import os
import sys
import time
from pathlib import Path


def dask_setup(_worker):
    from clinsts_core.cluster import remote

    own = Path(os.environ["TMPDIR"])
    cluster, all_tests = f"{own.parent}/", f"{own.parents[1]}/"

    def refuse_the_servers_files(event, arguments):
        path = str(arguments[0]) if event == "open" else ""
        if path.startswith(all_tests) and not path.startswith(cluster):
            raise FileNotFoundError(path)

    def report(self, fraction, message, loss, original=remote._Reporter.__call__):
        original(self, fraction, message, loss)
        while fraction > 0 and (own / "hold").exists():
            (own / "held").touch()
            time.sleep(0.05)
            original(self, fraction, message, None)

    sys.addaudithook(refuse_the_servers_files)
    remote._Reporter.__call__ = report
