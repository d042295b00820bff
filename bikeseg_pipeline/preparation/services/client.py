"""The one way out to the network: a GET that is bounded in time, tries and size.

An address may hold a key, so no error or log line from here quotes one, nor any message of `requests`.
"""

import json
import logging
import threading
import time
from collections.abc import Collection, Mapping
from concurrent.futures import Future
from contextlib import suppress
from http.client import responses
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from bikeseg_pipeline.digests import VERSION
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.settings.base import is_offline

TRIES = 3
BACKOFF_SECONDS = 0.25
MAX_REPLY_BYTES = 64 << 20
SHORTEST_KEY = 8  # A shorter value, such as a language, may stand in any address by chance.
THREAD_NAME = "bikeseg-request"
OFFLINE = "BIKESEG_OFFLINE is set, so nothing was asked"
TOO_SLOW = "it did not answer in time"
# Not 429: a rate limit that names no time outlasts the pause. urllib3 retries one that has `Retry-After`.
RETRIED_STATUSES = {408, *range(500, 600)}

for _name in ("connection", "connectionpool", "poolmanager", "response", "util.retry"):
    logging.getLogger(f"urllib3.{_name}").addFilter(lambda record: record.threadName != THREAD_NAME)


class ServiceError(BikesegError):
    """This request gave nothing of use. Another may."""

    def __init__(self, reason: str, status: int | None = None, body: bytes = b"") -> None:
        super().__init__(reason)
        self.status, self.body = status, body


class ServiceDown(ServiceError):
    """There is no point in another request just now."""


def get(
    url: str,
    timeout_seconds: float,
    query: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    keys: Collection[str] = (),
) -> bytes:
    """The body of a good reply. All tries and the pauses between them fit within the timeout.

    A redirect to another origin is followed without `headers`, and without query values among `keys`.
    """
    if is_offline():
        raise ServiceDown(OFFLINE)
    outcome: Future[bytes] = Future()

    def work() -> None:
        try:
            outcome.set_result(_download(url, timeout_seconds, query, headers or {}, keys))
        except Exception as error:
            is_ours = isinstance(error, ServiceError)
            outcome.set_exception(error if is_ours else ServiceDown(_reason_for(error)))

    # A socket's timeout bounds neither a name lookup nor a reply that drips in. Waiting on a thread does.
    threading.Thread(target=work, name=THREAD_NAME, daemon=True).start()
    with suppress(TimeoutError):
        return outcome.result(timeout_seconds)
    raise ServiceDown(TOO_SLOW)


def decoded(body: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(body)
    raise ServiceError("its reply is not JSON" if body else "its reply is empty")


def is_same_origin(url: str, other: str) -> bool:
    """Whether what is secret to `url` may go to `other`. An upgrade from http to https keeps the origin."""
    import requests

    with suppress(ValueError):
        return not requests.Session().should_strip_auth(url, other)
    return False


def _download(
    url: str,
    seconds: float,
    query: Mapping[str, Any] | None,
    headers: Mapping[str, str],
    keys: Collection[str],
) -> bytes:
    import requests
    from urllib3.exceptions import MaxRetryError
    from urllib3.util import Retry

    deadline = time.monotonic() + seconds

    class RetryUntilDeadline(Retry):
        def increment(
            self, method: Any = None, url: Any = None, response: Any = None, *args: Any, **kw: Any
        ) -> Any:
            retry = super().increment(method, url, response, *args, **kw)
            pause = (response and retry.get_retry_after(response)) or retry.get_backoff_time()
            if time.monotonic() + pause >= deadline:
                raise MaxRetryError(None, None)  # type: ignore[arg-type]
            if response:
                response.close()  # Or urllib3 would read its body, however long.
            return retry

    class Session(requests.Session):
        def rebuild_auth(self, request: Any, response: requests.Response) -> None:
            if not is_same_origin(response.url, request.url):
                for name in headers:
                    request.headers.pop(name, None)
                request.url = _without(keys, request.url)
            super().rebuild_auth(request, response)

    def skip_redirect_body(reply: requests.Response, **_: Any) -> None:
        if reply.is_redirect:
            reply.close()

    retry: Any = RetryUntilDeadline(
        TRIES - 1, status_forcelist=RETRIED_STATUSES, backoff_factor=BACKOFF_SECONDS, raise_on_status=False
    )
    with Session() as session:
        session.headers["User-Agent"] = f"bikeseg/{VERSION}"
        session.hooks["response"].append(skip_redirect_body)
        while True:
            for scheme in ("http://", "https://"):
                session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
            # The socket waits longer than `get`, so that `get` is the one to report a timeout.
            with session.get(url, params=query, headers=headers, timeout=seconds + 1, stream=True) as reply:
                try:
                    return _body_of(reply, deadline)
                except requests.exceptions.ChunkedEncodingError as error:
                    # urllib3's own retries end where a streamed body begins.
                    retry = (reply.raw.retries or retry).increment("GET", error=error)


def _body_of(reply: Any, deadline: float) -> bytes:
    body, status = bytearray(), reply.status_code
    for chunk in reply.iter_content(16 << 10):
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise ServiceDown(f"its reply is over the limit of {MAX_REPLY_BYTES >> 20} MB")
        if time.monotonic() > deadline:
            raise ServiceDown(TOO_SLOW)
    if status >= 300:
        kind = ServiceDown if status in {401, 403, 429} | RETRIED_STATUSES else ServiceError
        raise kind(f"it answered {status} {responses.get(status, '')}".strip(), status, bytes(body))
    return bytes(body)


def _without(keys: Collection[str], url: str) -> str:
    """Servers that move often repeat the query in the new address."""
    parts = urlsplit(url)
    query = parse_qsl(parts.query, keep_blank_values=True)
    kept = [(name, value) for name, value in query if not value or value not in keys]
    url = url if kept == query else parts._replace(query=urlencode(kept)).geturl()
    if any(len(key) >= SHORTEST_KEY and key in unquote(unquote(url)) for key in keys):
        raise ServiceDown("it redirects to another host, by an address that holds the key")
    return url


def _reason_for(error: Exception) -> str:
    from requests import exceptions
    from urllib3.exceptions import MaxRetryError

    reasons = {
        exceptions.SSLError: "no secure connection could be made; its certificate may be bad",
        exceptions.ConnectionError: "it could not be reached",
        MaxRetryError: "its reply was cut off",  # requests wraps all others of this class.
    }
    known = (reason for kind, reason in reasons.items() if isinstance(error, kind))
    return next(known, f"the request failed ({type(error).__name__})")
