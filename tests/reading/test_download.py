"""The Golub download, against a server of our own on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import pcabga
from pcabga_adapters.datasets import GOLUB_SHA256


@pytest.fixture
def server(shared_data, tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = (shared_data / "golub-download" / self.path.lstrip("/")).read_bytes()
            site.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(site.alter(content))

        def log_message(self, *_):
            pass

    site = HTTPServer(("127.0.0.1", 0), Handler)
    site.requests, site.alter = 0, bytes
    threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr("pcabga_adapters.datasets.GOLUB_ADDRESS", f"http://127.0.0.1:{site.server_port}/")
    monkeypatch.setenv("PCABGA_DATA_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield site
    site.shutdown()
    site.server_close()


def test_the_files_are_downloaded_once(server, cli):
    assert cli("golub").exit_code == 0
    assert [part.shape for part in pcabga.datasets.golub()] == [(7129, 38), (7129, 34)]
    assert server.requests == 3


@pytest.mark.parametrize(
    "alter", [lambda content: content.replace(b"1", b"2"), lambda content: content[:5000]], ids=["corrupt", "cut off"]
)
def test_a_bad_transfer_is_refused_and_leaves_nothing_behind(server, tmp_path, alter):
    server.alter = alter
    with pytest.raises(pcabga.InputError, match="Could not download"):
        pcabga.datasets.golub()
    assert not list((tmp_path / "cache").iterdir())
    server.alter = bytes
    assert pcabga.datasets.golub()[0].shape == (7129, 38)


def test_offline_the_message_names_the_files_and_where_to_put_them(server, cli, tmp_path):
    server.shutdown()
    server.server_close()
    result = cli("golub")
    assert result.exit_code == 2
    for expected in (*GOLUB_SHA256, str(tmp_path / "cache"), "--data-dir"):
        assert expected in result.stderr
