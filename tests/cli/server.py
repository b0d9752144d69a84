"""Runs `fulmen serve` on a free port of loopback."""

import http.client
import json
import re
import signal
import socket
import subprocess
import time

import openai
from commands import BUILD
from prometheus_client.parser import text_string_to_metric_families

PATIENCE = 120  # seconds; it only keeps a failing test from hanging
CHAT = "/v1/chat/completions"
HELLO = [{"role": "user", "content": "Hello"}]


class Server:
    def __init__(self, path, *words, key=None, **options):
        words = [BUILD / "fulmen", "serve", path, "--port", 0, *words]
        self.process = subprocess.Popen(
            map(str, words), stderr=subprocess.PIPE, text=True, **options
        )
        self.log = ""
        while not (found := re.search(r"Listening on http://127.0.0.1:(\d+)\n", self.log)):
            self.log += (line := self.process.stderr.readline())
            assert line, self.log
        self.port, self.key = int(found[1]), key
        self.url = f"http://127.0.0.1:{self.port}"
        direct = openai.DefaultHttpxClient(trust_env=False)
        self.client = openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=key or "none", max_retries=0, http_client=direct
        )

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.client.close()
        self.process.send_signal(signal.SIGKILL if failure else signal.SIGTERM)
        self.log += self.process.communicate(timeout=PATIENCE)[1]
        assert failure or self.process.returncode == 0, self.log

    def chat(self, **options):
        return self.client.chat.completions.create(**{"model": "m", "messages": HELLO} | options)

    def ask(self, path, body=None, method=None, **headers):
        """Returns the status and the body's bytes."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers)
        reply = connection.getresponse()
        result = reply.status, reply.read()
        connection.close()
        return result

    def send(self, data):
        """Returns a socket to which those bytes, or a chat with that body, have been sent."""
        if isinstance(data, dict):
            body = json.dumps({"messages": HELLO} | data).encode()
            data = b"POST %s HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (
                CHAT.encode(),
                len(body),
                body,
            )
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        connection.sendall(data)
        return connection

    def metric(self, name):
        families = text_string_to_metric_families(self.ask("/metrics")[1].decode())
        return {s.name: s.value for family in families for s in family.samples}[f"fulmen_{name}"]

    def wait_for(self, name, value):
        deadline = time.monotonic() + PATIENCE
        while self.metric(name) != value:
            assert time.monotonic() < deadline, name
            time.sleep(0.01)


def read_reply(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply.status, reply.read()
