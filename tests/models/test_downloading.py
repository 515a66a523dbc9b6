"""Downloads from a small mirror that serves one model."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.models.material import run_python

COMMIT = "c" * 40
NEEDED = ["config.json", "model-1.safetensors", "model-2.safetensors", "vocab.txt"]
LISTED = [*NEEDED, "modeling.py", "pytorch_model.bin", "onnx/model.onnx"]
LOCATE = (
    "from clinsts_core.models.hub import locate_encoder; folder = locate_encoder('ward/bert');"
    "print(folder.name, *sorted(file.name for file in folder.iterdir()))"
)


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.path.rpartition("/")[2]
        body = file.encode() if file in self.server.files else b""
        facts = {"id": "ward/bert", "sha": COMMIT, "siblings": [{"rfilename": f} for f in LISTED]}
        tree = [{"type": "file", "path": f, "size": len(f), "oid": COMMIT} for f in LISTED]
        answers = {"": facts}
        if self.server.lists_folders:
            answers |= {"/revision/main": facts, f"/tree/{COMMIT}": tree}
        if (asked := self.path.partition("?")[0].removeprefix("/api/models/ward/bert")) in answers:
            body = json.dumps(answers[asked]).encode()
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def mirror():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("lists_folders", [True, False])
def test_a_broken_download_is_taken_up_again_and_fetches_no_code(mirror, tmp_path, lists_folders):
    mirror.lists_folders = lists_folders
    address = f"http://127.0.0.1:{mirror.server_port}"
    environment = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
    mirror.files = set(LISTED) - {"model-2.safetensors"}
    assert "could not be downloaded" in run_python(LOCATE, **environment).stderr
    mirror.files = LISTED
    result = run_python(LOCATE, **environment)
    assert result.stdout.split() == [COMMIT, *NEEDED], result.stderr
