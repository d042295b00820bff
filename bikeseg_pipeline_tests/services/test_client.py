import gzip
import logging
import time
import traceback
from email.utils import formatdate
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest

from bikeseg_pipeline.preparation.services import client, pulling
from bikeseg_pipeline.preparation.services.client import ServiceDown, ServiceError, get


def hang(request):
    request.handler.server.closing.wait()


def drip(start):
    def answer(request):
        request.handler.wfile.write(start)
        while not request.handler.server.closing.wait(0.02):
            request.handler.wfile.write(b"x")

    return answer


@pytest.fixture
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(time=time.time, sleep=pauses.append))
    return pauses


@pytest.mark.parametrize(
    ("answer", "reason", "tries"),
    [
        (lambda request: request.reply(b"", 400), "400 Bad Request", 1),
        (lambda request: request.reply(b"", 429), "429 Too Many Requests", 1),
        (lambda request: request.reply(b"", 500), "500 Internal Server Error", 3),
        (lambda request: request.reply(b"{", headers={"Content-Length": 99}), "cut off", 3),
        (lambda request: None, "could not be reached", 3),
        (lambda request: request.reply(b"", 302, {"Location": request.handler.path}), "TooManyRedirects", 31),
        (
            lambda request: request.reply(gzip.compress(bytes(2 << 20)), 200, {"Content-Encoding": "gzip"}),
            "limit",
            1,
        ),
    ],
)
def test_a_failure_is_named_without_the_address(server, monkeypatch, caplog, answer, reason, tries):
    monkeypatch.setattr(client, "MAX_REPLY_BYTES", 1 << 20)
    server.answer, url = answer, f"{server.url}/s3cret"
    with caplog.at_level(logging.DEBUG), pytest.raises(ServiceError, match=reason) as raised:
        get(url, 60)
    assert len(server.requests) == tries
    assert "s3cret" not in "".join(traceback.format_exception(raised.value)) + caplog.text


@pytest.mark.parametrize(
    "answer", [hang, drip(b"HTTP/1.0 200 OK\r\n\r\n"), drip(b"HTTP/1.0 200 OK\r\nSlow: ")]
)
def test_a_reply_that_never_ends_meets_the_deadline(server, answer):
    server.answer = answer
    with pytest.raises(ServiceDown, match="in time"):
        get(f"{server.url}/", 0.3)


@pytest.mark.parametrize("as_header", [str, lambda seconds: formatdate(time.time() + seconds, usegmt=True)])
def test_retry_after_is_waited_for_if_it_fits_the_deadline(server, pauses, as_header):
    waits = [20, None, 3600]
    server.answer = lambda r: (
        r.reply(b"", 429, {"Retry-After": as_header(s)}) if (s := waits.pop(0)) else b"fine"
    )
    assert get(f"{server.url}/", 60) == b"fine"
    with pytest.raises(ServiceDown, match="429"):
        get(f"{server.url}/", 60)
    assert pauses == [pytest.approx(20, abs=3)]


@pytest.mark.parametrize(
    "start", [b"HTTP/1.0 503 Busy\r\n\r\n", b"HTTP/1.0 302 Found\r\nLocation: /b\r\n\r\n"]
)
def test_the_body_of_a_retried_or_redirected_reply_is_not_read(server, start):
    server.answer = lambda request: b"fine" if len(server.requests) > 1 else drip(start)(request)
    assert get(f"{server.url}/a", 20) == b"fine"


def test_headers_and_keys_follow_a_redirect_within_the_origin_only(server, new_server):
    other = new_server()
    targets = {"/a": "/b", "/b": f"{other.url}/c", "/c": "/d"}

    def answer(request):
        if request.path == "/d":
            return b"fine"
        location = f"{targets[request.path]}?{urlencode(request.query)}"
        return request.reply(b"", 307, {"Location": location})

    server.answer = other.answer = answer
    query = {"day": "1", "key": "s3 cret"}
    assert get(f"{server.url}/a", 60, query, {"X-Api-Key": "s3cret"}, keys=["s3 cret"]) == b"fine"
    seen = [(r.query, r.handler.headers["X-Api-Key"]) for r in server.requests + other.requests]
    assert seen == [(query, "s3cret")] * 2 + [({"day": "1"}, None)] * 2


@pytest.mark.parametrize("path", ["/long-s3cret/data", "/login?next=%2Fdata%3Fkey%3Dlong-s3cret"])
def test_a_redirect_with_the_key_elsewhere_in_its_address_is_not_followed(server, new_server, path):
    other = new_server()
    server.answer = lambda request: request.reply(b"", 302, {"Location": other.url + path})
    with pytest.raises(ServiceDown, match="holds the key"):
        get(f"{server.url}/", 60, keys=["long-s3cret"])
    assert not other.requests


@pytest.mark.parametrize(
    ("url", "other", "is_same"),
    [
        ("https://a.example/x", "https://A.example:443/y", True),
        ("http://a.example/x", "https://a.example/x", True),
        ("https://a.example/x", "http://a.example/x", False),
        ("https://a.example/x", "https://a.example@b.example/x", False),
        ("https://a.example/x", "https://a.example:port/x", False),
    ],
)
def test_what_is_the_same_origin(url, other, is_same):
    assert client.is_same_origin(url, other) == is_same


def test_offline_asks_nothing(server, monkeypatch):
    monkeypatch.setenv("BIKESEG_OFFLINE", "1")
    with pytest.raises(ServiceDown, match="BIKESEG_OFFLINE"):
        get(f"{server.url}/", 60)
    assert not server.requests


@pytest.mark.parametrize(("status", "requests"), [(500, 3), (403, 1), (429, 1), (400, 5)])
def test_a_failing_service_is_not_asked_every_question(server, status, requests):
    server.answer = lambda request: request.reply(b"", status)
    answers, reasons = pulling.ask_each(range(365), lambda day: get(f"{server.url}/{day}", 60))
    assert (len(answers), len(reasons), len(server.requests)) == (0, 365, requests)


def test_a_slow_service_is_left_for_the_next_run(monkeypatch):
    clock = iter(range(0, 999, 7))
    monkeypatch.setattr(pulling, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    answers, reasons = pulling.ask_each(range(9), str)
    assert list(answers) == [0, 1, 2, 3]
    assert "next run" in reasons[8]
