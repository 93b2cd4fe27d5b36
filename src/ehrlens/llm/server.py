"""A runner that sends tokens to an OpenAI-compatible completions endpoint, such as vLLM's."""

import http.client
import ipaddress
import json
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeGuard, TypeVar
from urllib.parse import SplitResult, urlsplit

from ehrlens.errors import InputError
from ehrlens.llm.work import Scoring, Writing

Work = TypeVar("Work")
Result = TypeVar("Result")
KEY_VARIABLE = "EHRLENS_SERVER_KEY"
TOP_TOKENS = 20  # the most that vLLM lists by default
NO_VALUE = -9999.0  # what servers send in place of minus infinity
FIRST_WAIT_SECONDS = 0.5


@dataclass(frozen=True)
class Endpoint:
    """Where prompts may go. Making one checks the address, and neither resolves it nor connects."""

    url: str
    trusted_hosts: Sequence[str] = ()
    model: str | None = None  # the name that the server knows the model by, if that is another
    concurrency: int = 64
    timeout: float = 600
    retries: int = 5

    def __post_init__(self) -> None:
        host = self.address.hostname or ""
        trusted = [self.trusted_hosts] if isinstance(self.trusted_hosts, str) else self.trusted_hosts
        if not _is_loopback(host) and host not in [name.lower() for name in trusted]:
            raise InputError(
                f"The server {host} is not this machine, and PhysioNet forbids sending its records to third parties. "
                "If the host is your own, name it under the server's trusted_hosts."
            )

    @property
    def address(self) -> SplitResult:
        try:
            address = urlsplit(self.url)
            if address.scheme in ("http", "https") and address.hostname and address.port != 0 and not address.username:
                return address
        except ValueError:
            pass
        raise InputError(f"The server's url must look like http://127.0.0.1:8000/v1. Put any key in {KEY_VARIABLE}.")

    def complete(self, request: dict[str, Any]) -> Any:
        """The first choice of the reply. Time-outs, lost connections and busy servers are tried again."""
        for attempt in range(self.retries + 1):
            time.sleep(FIRST_WAIT_SECONDS * (2**attempt - 1))
            try:
                status, body = self._post(json.dumps(request).encode())
            except (OSError, http.client.HTTPException) as error:
                fault = str(error) or type(error).__name__
                continue
            if status == 200:
                return json.loads(body)["choices"][0]
            fault = f"status {status}, {'a redirect, which is never followed' if status // 100 == 3 else _said(body)}"
            if status not in (408, 429) and status < 500:
                break
        raise InputError(f"The server at {self.url} failed: {fault}.")

    def _post(self, body: bytes) -> tuple[int, bytes]:
        # http.client knows neither proxies nor redirects, so a request can reach only the host that was checked.
        address = self.address
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        connection = kind(str(address.hostname), address.port or kind.default_port, timeout=self.timeout)
        headers = {"Content-Type": "application/json"}
        if key := os.environ.get(KEY_VARIABLE):
            headers["Authorization"] = f"Bearer {key}"
        try:
            connection.request("POST", f"{address.path.rstrip('/') or '/v1'}/completions", body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _said(body: bytes) -> str:
    """The server's message, up to where it might start to quote the prompt's tokens."""
    found = re.search(rb'"(?:message|error|detail)": ?"([^"\[{\\]{1,200})', body)
    return found[1].decode(errors="replace").rstrip(". ") if found else "with no reason given"


class ServerRunner:
    budget = 0  # the server manages its own memory

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self._endpoint = endpoint
        # vLLM would take a penalty from the model's generation config.
        self._fixed = {"model": endpoint.model or name, "temperature": 0, "repetition_penalty": 1}

    def score(self, work: Iterable[Scoring]) -> Iterator[dict[bytes, float]]:
        return self._in_order(self._score, work)

    def generate(self, work: Iterable[Writing]) -> Iterator[dict[bytes, str]]:
        return self._in_order(lambda one: {one.key: self._ask(one.tokens, max_tokens=one.limit)["text"]}, work)

    def _ask(self, tokens: list[int], **options: Any) -> Any:
        return self._endpoint.complete({**self._fixed, "prompt": tokens, **options})

    def _score(self, scoring: Scoring) -> dict[bytes, float]:
        """Single tokens come from the list of likely next tokens. Whatever that lacks is asked for by itself."""
        listed: dict[str, float] = {}
        if scoring.choice_length == 1:
            wanted = sorted({token for (token,) in scoring.choices.values()})
            reply = self._ask(
                scoring.tokens,
                max_tokens=1,
                logprobs=TOP_TOKENS,
                logprob_token_ids=wanted,
                return_tokens_as_token_ids=True,
            )
            listed = ((reply.get("logprobs") or {}).get("top_logprobs") or [{}])[0] or {}
        scores = {}
        for key, choice in scoring.choices.items():
            found = listed.get(f"token_id:{choice[0]}")
            scores[key] = found if _is_value(found) else self._echoed([*scoring.tokens, choice[-1]], len(choice))
        return scores

    def _echoed(self, tokens: list[int], count: int) -> float:
        """The summed log-probability of the last tokens. vLLM reads such a prompt without its prefix cache."""
        reply = self._ask(tokens, max_tokens=1, logprobs=0, echo=True)
        values = (reply.get("logprobs") or {}).get("token_logprobs") or []
        own = values[len(tokens) - count : len(tokens)]
        if len(values) not in (len(tokens), len(tokens) + 1) or not all(map(_is_value, own)):
            raise InputError(
                f"The server at {self._endpoint.url} gave no log-probability for a choice. It must support `echo` "
                "with `logprobs`."
            )
        return sum(own)

    def _in_order(self, run: Callable[[Work], Result], work: Iterable[Work]) -> Iterator[Result]:
        """Send several at once, in the order given, so that a prefix is still in the server's cache when it recurs."""
        senders, waiting = ThreadPoolExecutor(self._endpoint.concurrency), deque[Future[Result]]()
        try:
            for item in work:
                waiting.append(senders.submit(run, item))
                if len(waiting) == 2 * self._endpoint.concurrency:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
            raise InputError(f"The server at {self._endpoint.url} did not reply as a completions endpoint.") from error
        finally:
            senders.shutdown(wait=False, cancel_futures=True)


def _is_value(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and value > NO_VALUE
