import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from requests.adapters import HTTPAdapter

from bikeseg_pipeline.preparation.services import client


@dataclass
class Request:
    path: str
    query: dict
    handler: BaseHTTPRequestHandler

    def reply(self, body, status=200, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.handler.send_response(status)
        for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
            self.handler.send_header(name, value)
        self.handler.end_headers()
        self.handler.wfile.write(body)


class Server(ThreadingHTTPServer):
    """Answers on loopback by `answer(request)`, which returns a body or replies itself."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.closing = [], threading.Event()
        self.answer = lambda request: request.reply(b"", 404)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        request = Request(parts.path, dict(parse_qsl(parts.query)), self)
        self.server.requests.append(request)
        try:
            if (body := self.server.answer(request)) is not None:
                request.reply(body)
        except ConnectionError:
            pass

    def log_message(self, *_):
        pass


@pytest.fixture
def new_server(monkeypatch):
    """Switches the offline guard off, and refuses any address but those of the servers that it starts."""
    servers, real_send = [], HTTPAdapter.send

    def only_here(adapter, request, **options):
        assert any(request.url.startswith(f"{server.url}/") for server in servers)
        return real_send(adapter, request, **options)

    def start():
        servers.append(Server())
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return servers[-1]

    monkeypatch.setattr(HTTPAdapter, "send", only_here)
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0.001)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for variable in ("OFFLINE", "OPEN_METEO_KEY", "WEATHER_URL_KEY", "JCDECAUX_KEY"):
        monkeypatch.delenv(f"BIKESEG_{variable}", raising=False)
    yield start
    for server in servers:
        server.closing.set()
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(new_server):
    return new_server()


@pytest.fixture
def add_days(city):
    """Gives the city one reading at noon on each of some days."""

    def add(*days, station="1", position="38.72,-9.14"):
        rows = "".join(f"{station},{day} 12:00,3,10,{position}\n" for day in days)
        city.write(f"{station}-{days[0]}.csv", f"station_id,time,bikes,capacity,lat,lon\n{rows}")

    return add


@pytest.fixture
def describe(city):
    """Runs as far as weather, sun and holidays, and gives the reasons for gaps by check."""

    def run():
        city.run(up_to=["weather", "sun_times", "holidays"])
        failed = {name: verdict for name, verdict in city.failed_checks().items() if name.endswith("_known")}
        return {name: [row["reason"] for row in verdict.first_rows] for name, verdict in failed.items()}

    return run
