import hashlib
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from clinsts_core.datasets.public import PUBLIC_DATASETS

CONTENT = "".join(f"熱が{i}日続いた\t咳が{i}日続いた\t{i % 2}\n" for i in range(20)).encode()


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(404 if self.path == "/gone.xls" else 200)
        self.end_headers()
        self.wfile.write(CONTENT if self.path == "/pairs.xls" else b"a sign-in page")

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def publish(monkeypatch):
    """Points ja-cr at a server on this machine, and gives the list of paths asked for."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Files) as server:
        server.paths = []
        Thread(target=server.serve_forever, args=(0.01,)).start()

        def at(path):
            local = replace(
                PUBLIC_DATASETS["ja-cr"],
                url=f"http://127.0.0.1:{server.server_port}/{path}",
                sha256=hashlib.sha256(CONTENT).hexdigest(),
                size=len(CONTENT),
            )
            monkeypatch.setitem(PUBLIC_DATASETS, "ja-cr", local)
            return server.paths

        at("pairs.xls")
        yield at
        server.shutdown()


def test_a_download_is_imported_and_split_once(cli):
    fetched = cli("data", "fetch", "ja-cr", "--json")
    assert [fetched.json[key] for key in ("added", "train", "test")] == [20, 14, 6]
    assert "CC BY-NC-SA" in fetched.err
    cli("split", "--dataset", "ja-cr", "--test", 0.5)
    again = cli("data", "fetch", "ja-cr", "--json").json
    assert [again[key] for key in ("added", "train", "test")] == [0, 10, 10]


def test_a_copy_is_checked_and_nothing_is_downloaded(cli, publish, tmp_path):
    requests, copy = publish("pairs.xls"), tmp_path / "copy.xls"
    copy.write_bytes(CONTENT + b"\n")
    assert "SHA-256" in cli("data", "fetch", "ja-cr", "--from", copy).err
    copy.write_bytes(CONTENT)
    assert cli("data", "fetch", "ja-cr", "--from", copy, "--json").json["added"] == 20
    assert requests == []


@pytest.mark.parametrize(("path", "cause"), [("gone.xls", "Not Found"), ("other.xls", "SHA-256")])
def test_a_failed_download_names_the_remedy(cli, publish, path, cause):
    publish(path)
    failed = cli("data", "fetch", "ja-cr")
    assert failed.status == 2
    assert cause in failed.err
    assert "--from" in failed.err
    assert cli("datasets", "--json").json == []
