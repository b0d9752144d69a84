"""fulmen pull and -hf, against a mock hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import folders
import models
import pytest

WEIGHTS = bytes(range(256)) * 1000


def entry(path, data):
    small = hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()
    large = {"lfs": {"oid": hashlib.sha256(data).hexdigest()}} if len(data) > 50_000 else {}
    return {"type": "file", "path": path, "size": len(data), "oid": small} | large


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        hub = self.server
        hub.requests.append((self.path, self.headers["Authorization"], self.headers["Range"]))
        if self.path.startswith("/api/models/owner/name/tree/main"):
            return self.answer(
                200, json.dumps([entry(*file) for file in hub.files.items()]).encode()
            )
        data = hub.files.get(self.path.removeprefix("/owner/name/resolve/main/"))
        if data is None:
            return self.answer(404)
        if hub.store:
            return self.answer(302, Location=hub.store.url + self.path)
        if hub.fault == "cut":
            return self.answer(200, data[:1000], Content_Length=len(data))
        if self.headers["Range"] and hub.fault != "no ranges":
            start = int(self.headers["Range"][6:-1])
            return self.answer(
                206, data[start:], Content_Range=f"bytes {start}-{len(data) - 1}/{len(data)}"
            )
        return self.answer(
            200, {"wrong": data[::-1], "long": data * 2, "short": data[:9]}.get(hub.fault, data)
        )


@pytest.fixture
def serve():
    servers = []

    def start():
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.files, server.requests, server.fault, server.store = (
            {"m-Q8_0.gguf": WEIGHTS},
            [],
            None,
            None,
        )
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def hub(serve, fulmen, tmp_path):
    server = serve()
    env = {
        "HF_ENDPOINT": server.url + "/",
        "HF_TOKEN": "secret",
        "XDG_CACHE_HOME": str(tmp_path),
        "no_proxy": "*",
    }
    server.run = lambda *words, status=0: fulmen(*words, status=status, env=env)
    server.pull = lambda name="owner/name": Path(server.run("pull", name).stdout.strip())
    server.stored = lambda: sorted(path.name for path in tmp_path.rglob("*") if path.is_file())
    return server


def test_the_type_picks_the_file_and_the_cache_keeps_it(hub):
    hub.files |= {"m-BF16.gguf": b"b", "mmproj-F16.gguf": b"p", "sub/m.F16.gguf": b"f"}
    assert hub.pull().read_bytes() == WEIGHTS
    assert hub.pull("owner/name:F16").read_bytes() == b"f"
    assert "m-BF16" in hub.run("pull", "owner/name:q2_k", status=1).stderr
    hub.requests.clear()
    assert hub.pull().read_bytes() == WEIGHTS
    assert hub.requests == []


def test_a_split_model_runs(hub, tmp_path):
    models.write_model(tmp_path / "m-f32.gguf", tensors_per_file=8)
    hub.files = {path.name: path.read_bytes() for path in tmp_path.glob("*.gguf")}
    words = ("-p", "a", "-n", 5, "-s", 1)
    assert (
        hub.run("run", "-hf", "owner/name", *words).stdout
        == hub.run("run", min(hub.files), *words).stdout
    )


def test_safetensors_are_converted_and_removed(hub):
    hub.files = {
        name: folders.as_bytes(content) for name, content in folders.decoder_files().items()
    }
    hub.run("run", "-hf", "owner/name", "-p", "a", "-n", 1)
    assert hub.stored() == ["q8_0.gguf"]


def test_a_model_that_would_be_refused_is_not_fetched(hub):
    files = folders.decoder_files()
    files["config.json"]["model_type"] = "other"
    hub.files = {name: folders.as_bytes(content) for name, content in files.items()}
    assert "'other'" in hub.run("pull", "owner/name", status=1).stderr
    assert not any("safetensors" in request[0] for request in hub.requests)


@pytest.mark.parametrize("later", [None, "no ranges"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "cannot fetch"), ("short", "ended after 9"), ("wrong", "hash"), ("long", "more than")],
)
def test_a_fault_leaves_no_model_and_the_next_try_works(hub, fault, cause, later):
    hub.fault = fault
    assert cause in hub.run("pull", "owner/name", status=1).stderr
    assert "q8_0.gguf" not in hub.stored()
    hub.fault = later
    assert hub.pull().read_bytes() == WEIGHTS
    assert hub.stored() == ["q8_0.gguf"]
    if not later:
        assert hub.requests[-1][2] == {"cut": "bytes=1000-", "short": "bytes=9-"}.get(fault)


def test_the_token_stays_with_the_hub(hub, serve):
    hub.store = serve()
    assert hub.pull().read_bytes() == WEIGHTS
    assert {request[1] for request in hub.requests} == {"Bearer secret"}
    assert [request[1] for request in hub.store.requests] == [None]


def test_names_cannot_leave_the_cache(hub):
    for name in (
        "name",
        "../name",
        "owner/..",
        "/owner/name",
        "a/b/c",
        "owner/name:../x",
        "owner/name:",
    ):
        assert "OWNER/NAME" in hub.run("pull", name, status=1).stderr
    assert hub.requests == []
    hub.files = {"../../m-q8_0.gguf": WEIGHTS}
    hub.run("pull", "owner/name", status=1)
    assert hub.stored() == []


def test_an_unknown_model_is_named(hub):
    assert "owner/other (HTTP 404)" in hub.run("pull", "owner/other", status=1).stderr
