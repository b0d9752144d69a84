"""`fulmen serve` among clients that are wrong, greedy, slow or gone."""

import json
import os
import random
import re
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import openai
import pytest
from server import CHAT, HELLO, Server, read_reply


@pytest.fixture
def endless(model):
    """A server whose model writes until it is stopped, or nearly."""
    path = model(says="AB", repeats=True, context=2**22)
    return lambda *words, **options: Server(
        path, "--chat-template", "chatml", "-c", 0, "-t", 1, *words, **options
    )


def error_of(reply):
    status, body = reply
    error = json.loads(body)["error"]
    assert error.keys() == {"message", "type", "param", "code"}
    return f"{status} {error['message']}"


def test_bad_requests_get_errors_in_openais_form(endless):
    with endless() as server:
        for path, body, method, expected in [
            ("/v2", None, None, "404 there is no such path"),
            (CHAT, None, "DELETE", "405 /v1/chat/completions takes only POST"),
            (CHAT, b"", None, "400 the body is not a JSON object"),
            (CHAT, b'{"a": "\xff"}', None, "400 the body is not a JSON object"),
            (CHAT, b'{"a": %s}' % (b"[" * 64 + b"]" * 64), None, "400 the body nests more than 64"),
            (CHAT, b"[" * 99999, None, "400 the body nests more than 64"),
        ]:
            assert error_of(server.ask(path, body, method)).startswith(expected)
        for data, expected in [
            (
                b"POST /health HTTP/1.1\r\nContent-Length: 4194305\r\n\r\n",
                "413 the body exceeds 4 MiB",
            ),
            (b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n500000\r\n", "413 the body"),
            (b"GET / HTTP/1.1\r\nX: %s\r\n\r\n" % (b"x" * 33000), "400 the request is not HTTP"),
            (b"hello\r\n\r\n", "400 the request is not HTTP"),
        ]:
            with server.send(data) as connection:
                assert error_of(read_reply(connection)).startswith(expected)
        saved = (
            b"\xef\xbb\xbf" + json.dumps({"messages": HELLO, "max_tokens": 1}).encode() + b"\r\n"
        )
        assert server.ask(CHAT, saved)[0] == 200
        body = b'{"prompt": "a", "max_tokens": 1, "stream": true}'
        old = (
            b"POST /v1/completions HTTP/1.0\r\nConnection: keep-alive\r\nContent-Length: %d\r\n\r\n"
        )
        with server.send(old % len(body) + body) as connection:
            assert read_reply(connection)[1].endswith(b"[DONE]\n\n")


def test_other_sites_pages_are_kept_out(endless):
    with endless() as server:
        own = f"localhost:{server.port}"
        for headers in ({"Host": own, "Origin": f"http://{own}"}, {"Host": "[::1]:1"}):
            assert server.ask("/v1/models", **headers)[0] == 200
        for host in ("example.invalid", "localhost.example.invalid", "127.0.0.1.example.invalid"):
            assert error_of(server.ask("/v1/models", Host=host)).startswith("403 the Host")
        for origin in ("null", "http://example.invalid", "http://127.0.0.1:1"):
            assert error_of(server.ask("/v1/models", Origin=origin)).startswith("403 the Origin")


def test_a_key_guards_all_but_the_page_and_health(endless):
    with endless(key="secret", env=os.environ | {"FULMEN_API_KEY": "secret"}) as server:
        assert server.chat(max_tokens=2).choices[0].message.content == "AB"
        assert [server.ask(path)[0] for path in ("/", "/health", "/metrics")] == [200, 200, 401]
        for key in ("secre", "secrets", "Secret"):
            with pytest.raises(openai.AuthenticationError):
                server.client.with_options(api_key=key).models.list()


def test_an_open_address_or_a_taken_port_is_refused_before_loading(fulmen, endless):
    # No machine has this address, so nothing could listen on it even if the check failed.
    assert "give --api-key" in fulmen("serve", "absent", "--host", "192.0.2.1", status=1).stderr
    with endless() as server:
        assert "in use" in fulmen("serve", "absent", "--port", server.port, status=1).stderr


@pytest.mark.parametrize("streams", [False, True])
def test_a_client_that_leaves_frees_its_slot(endless, streams):
    with endless("--parallel", 1) as server:
        with server.send({"stream": streams}), server.send({"stream": streams}):
            server.wait_for("requests_unfinished", 2)
        assert server.chat(max_tokens=2).choices[0].message.content == "AB"
        assert server.metric("requests_abandoned_total") == 2


def test_a_client_that_stalls_is_dropped_but_one_that_waits_is_not(endless):
    heavy = {"stream": True, "logprobs": True, "top_logprobs": 20}
    with endless("--parallel", 1, "--timeout", 1) as server, server.send({}) as running:
        server.wait_for("requests_unfinished", 1)
        with ExitStack() as open_ones:
            _stalled, *waiting = (
                open_ones.enter_context(server.send(body))
                for body in (heavy, {"max_tokens": 2}, {"max_tokens": 2, "stream": True})
            )
            for _ in range(2):  # each takes as long as a client may be idle
                with server.send(b"POST / HTTP/1.1\r\nContent-") as slow:
                    assert slow.recv(1) == b""
            running.close()
            for connection in waiting:
                assert b'"finish_reason":"length"' in read_reply(connection)[1]
            server.wait_for("requests_abandoned_total", 2)


def test_a_full_queue_is_a_503(endless):
    with endless("--parallel", 1) as server, ExitStack() as connections:
        for _ in range(129):
            connections.enter_context(server.send({}))
        server.wait_for("requests_unfinished", 129)
        assert error_of(server.ask(CHAT, {"messages": HELLO})).startswith("503 128 requests are")


def test_it_outlasts_more_connections_than_it_has_descriptors(endless):
    with endless(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))) as server:
        with ExitStack() as connections:
            for _ in range(60):
                connections.enter_context(server.send(b"GET"))
        assert server.ask("/health")[0] == 200


def test_sigterm_lets_the_accepted_requests_finish(endless):
    with endless("--parallel", 1) as server, server.send({}) as running:
        server.wait_for("requests_unfinished", 1)
        with (
            server.send({"max_tokens": 4}) as waiting,
            server.send(b"GET /health HTTP/1.1\r\n") as late,
        ):
            server.wait_for("requests_unfinished", 2)
            server.process.send_signal(signal.SIGTERM)
            assert "after 2 unfinished" in server.process.stderr.readline()
            late.sendall(b"\r\n")
            assert error_of(read_reply(late)) == "503 the server is stopping"
            running.close()
            assert b"ABAB" in read_reply(waiting)[1]
        assert server.process.wait() == 0


def test_memory_stays_flat_through_5000_mixed_requests(model):
    schema = {"type": "json_schema", "json_schema": {"schema": {"maxLength": 3}}}

    def act(server, seed):
        r = random.Random(seed)
        messages = [{"role": "user", "content": "the x" * r.randrange(20)}]
        body = {"messages": messages, "max_tokens": r.randrange(8), "stream": r.random() < 0.5}
        body |= r.choice([{}, {"logprobs": True, "top_logprobs": 3}, {"response_format": schema}])
        if seed % 3 == 0:
            assert server.ask(CHAT, body)[0] == 200
        elif seed % 3 == 1:
            wrong = [
                body | {"n": 2},
                body | {"stop": [""]},
                body | {"messages": messages * 999},
                b"{",
            ]
            assert server.ask(CHAT, r.choice(wrong))[0] == 400
        else:
            with server.send(
                r.choice([body | {"max_tokens": 200}, b"POST / HT", b"x\r\n"])
            ) as gone:
                if body["stream"] and seed % 2:
                    gone.shutdown(1)
                    gone.recv(1)

    def memory_after(server, seeds):
        with ThreadPoolExecutor(8) as clients:
            list(clients.map(act, [server] * len(seeds), seeds))
        server.wait_for("requests_unfinished", 0)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1])

    with Server(model(layers=1), "--chat-template", "chatml", "-c", 256, "-t", 1) as server:
        early, late = memory_after(server, range(1000)), memory_after(server, range(1000, 5000))
        # ASan holds freed memory back, and finds leaks by itself when the server exits.
        has_asan = "libasan" in Path(f"/proc/{server.process.pid}/maps").read_text()
        print(f"KiB: {early}, and then {late}")
        assert has_asan or late < early + 3072
        assert server.metric("requests_failed_total") == 0
