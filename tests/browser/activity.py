"""What a page has asked of the server and not yet been given, read from its traffic.

The page itself can't tell: Streamlit shows "not running" until the server has begun the run.
"""

import time

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

# Streamlit never answers a request to rerun a fragment that has just been removed.
SECONDS_TO_START_A_FRAGMENT = 10


class Activity:
    def __init__(self, page):
        self.changes = 0
        self._forget()
        page.on("websocket", self._connected)
        page.on("request", self._requested)
        page.on("requestfinished", self._answered)
        page.on("requestfailed", self._answered)

    def awaited(self):
        """Empty once nothing is outstanding."""
        runs = ["a run to start"] if time.monotonic() < self._run_expected_until else []
        runs += ["a run to end"] if self._running else []
        return runs + [request.url for request in self._requests]

    def _forget(self):
        self._requests = set()
        self._run_expected_until = 0
        self._running = False

    def _connected(self, socket):
        self._forget()
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    def _requested(self, request):
        if request.url.startswith("http"):
            self.changes += 1
            self._requests.add(request)

    def _answered(self, request):
        self._requests.discard(request)

    def _sent(self, frame):
        message = BackMsg.FromString(frame)
        # A job's panel reruns by itself every second or so, and nobody waits for that.
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.changes += 1
            patience = SECONDS_TO_START_A_FRAGMENT if message.rerun_script.fragment_id else 1e9
            self._run_expected_until = time.monotonic() + patience

    def _received(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session"):
            self._run_expected_until = 0
            self._running = True
        elif message.HasField("script_finished"):
            self._running = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
