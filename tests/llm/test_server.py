"""The server runner, against a small local server with a real model behind it, and against vLLM where there is one."""

import json
import os
import socket
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch

from ehrlens.errors import InputError
from ehrlens.llm import load, server

PROMPTS = [f"The patient {record}. {question}" for question in ("Fever?", "Drug?") for record in ("is 71", "is ill")]
CHOICES = [" Yes", " No", " not at all"]


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "hang":
            time.sleep(1)
            return
        status, body = fault or (200, {"choices": [self.complete(**request)]})
        self.send_response(status)
        self.send_header("Location", f"http://127.0.0.1:{self.server.server_port}/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    @torch.no_grad()
    def complete(self, prompt, max_tokens, logprobs=None, echo=False, **_):
        if logprobs is None:
            return {"text": self.server.model.write(prompt, max_tokens)}
        rows = self.server.model.network(torch.tensor([prompt])).logits[0].log_softmax(-1)
        if echo:
            own = [None, *rows[range(len(prompt) - 1), prompt[1:]].tolist(), rows[-1].max().item()]
            return {"logprobs": {"token_logprobs": own} if self.server.echoes else None}
        best = rows[-1].topk(self.server.lists or len(rows[-1]))
        listed = {f"token_id:{i}": v for v, i in zip(best.values.tolist(), best.indices.tolist(), strict=True)}
        return {"logprobs": {"top_logprobs": [listed]}}

    def log_message(self, *_):
        pass


@pytest.fixture
def local(tiny, reference, monkeypatch):
    monkeypatch.setattr(server, "FIRST_WAIT_SECONDS", 0.01)
    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as one:
        one.model, one.requests, one.faults, one.lists, one.echoes = reference(tiny("llama")), [], [], None, True
        one.url = f"http://127.0.0.1:{one.server_port}/v1"
        one.open = lambda cache=None, **more: load(tiny("llama"), cache=cache, server={"url": one.url, **more})
        threading.Thread(target=one.serve_forever, args=[0.01], daemon=True).start()
        yield one
        one.shutdown()


@pytest.mark.parametrize("lists", [None, 1])
def test_it_gives_what_the_model_gives_even_for_unlisted_tokens(local, lists):
    local.lists = lists
    np.testing.assert_allclose(local.open().score(PROMPTS, CHOICES), local.model.score(PROMPTS, CHOICES), atol=1e-4)
    assert local.open().generate(PROMPTS, 6) == local.model.generate(PROMPTS, 6)


def test_prompts_go_in_prefix_order_and_are_cached(local, tmp_path):
    for _ in range(2):
        local.open(tmp_path, concurrency=1).score(PROMPTS, [" Yes", " No"])
    assert [request["prompt"] for request in local.requests] == local.model.tokenizer(sorted(PROMPTS)).input_ids


def test_a_missing_log_probability_is_never_guessed(local):
    local.lists, local.echoes = 1, False
    with pytest.raises(InputError, match="gave no log-probability"):
        local.open().score(PROMPTS, [" Yes", " No"])


def test_time_outs_and_busy_servers_are_tried_again(local):
    local.faults += ["hang", (503, {}), (429, {})]
    assert local.open(timeout=0.5).generate(PROMPTS[:1], 3) == local.model.generate(PROMPTS[:1], 3)
    assert len(local.requests) >= 4


@pytest.mark.parametrize(
    "fault, message, requests",
    [
        ((307, {}), "a redirect, which is never followed", 1),
        ((404, {"error": {"message": "No such model [1, 71]"}}), r"404, No such model\.$", 1),
        ((500, {}), "status 500", 3),
        ((200, {"hello": 1}), "did not reply as a completions endpoint", 1),
    ],
)
def test_a_failure_is_one_message(local, fault, message, requests):
    local.faults += [fault] * 5
    with pytest.raises(InputError, match=message):
        local.open(retries=2).generate(PROMPTS[:1], 3)
    assert len(local.requests) == requests


def test_a_proxy_is_ignored(local, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        local.open(timeout=5, retries=0).generate(PROMPTS[:1], 1)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


@pytest.fixture
def no_sockets(monkeypatch):
    for name in ("socket", "getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("the network was touched"))


@pytest.mark.parametrize(
    "url",
    [
        "https://llm.example/v1",
        "http://192.0.2.7:8000/v1",
        "http://localhost.example/v1",
        "http://127.0.0.1.example/v1",
        "http://localhost@llm.example/v1",
        "http://llm.example/#@localhost",
        "http://gpu1.example.test/v1",
        "localhost:8000",
        "http://localhost:port/v1",
    ],
)
def test_any_other_host_is_refused_without_a_connection(url, no_sockets):
    with pytest.raises(InputError, match=r"not this machine|must look like"):
        load("any/model", server={"url": url, "trusted_hosts": ["gpu1.example"]})


@pytest.mark.parametrize("host", ["localhost", "127.0.0.2", "[::1]", "GPU1.example"])
def test_loopback_and_trusted_hosts_are_allowed(host, no_sockets):
    assert server.Endpoint(f"http://{host}:8000/v1", ["gpu1.example"]).address.port == 8000


@pytest.mark.skipif(not os.environ.get("EHRLENS_TEST_VLLM"), reason="EHRLENS_TEST_VLLM does not name vLLM's Python")
def test_against_vllm(smol):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [os.environ["EHRLENS_TEST_VLLM"], "-m", "vllm.entrypoints.openai.api_server", "--model", smol]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    command += ["--dtype", "float32", "--enforce-eager", "--max-model-len", "256"]
    settings = {"VLLM_CPU_KVCACHE_SPACE": "1", "VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": "127.0.0.1"}
    with subprocess.Popen(command, env=os.environ | settings) as vllm:
        try:
            while vllm.poll() is None:
                try:
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health")
                    break
                except OSError:
                    time.sleep(1)
            served, own = load(smol, server=f"http://127.0.0.1:{port}/v1"), load(smol, "float32")
            choices = ["Yes", "No", "zebra", "Not at all"]
            np.testing.assert_allclose(
                served.score(PROMPTS, choices, chat=True), own.score(PROMPTS, choices, chat=True), atol=0.01
            )
            assert served.generate(PROMPTS, 12, chat=True) == own.generate(PROMPTS, 12, chat=True)
        finally:
            vllm.terminate()
