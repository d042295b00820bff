import threading
from http.client import HTTPConnection

import pytest

from bikeseg_pipeline.publishing.server import file_server


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    data = tmp_path_factory.mktemp("served")
    published = ["index.html", "analyses/été 1/report.html", ".draft"]
    for name in ("bikeseg.toml", "town/warehouse.duckdb", *(f"town/published/{name}" for name in published)):
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_text(name, encoding="utf-8")
    (data / "town/published/link").symlink_to(data / "bikeseg.toml")
    with file_server(data, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def answer(path, **headers):
            connection = HTTPConnection(*server.server_address)
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            return reply.read().decode() if reply.status == 200 else reply.status

        yield answer
        server.shutdown()


def test_published_files_are_served_under_this_machines_names_only(get):
    assert get("/town/") == get("/town/", Host="localhost:8000") == "town/published/index.html"
    assert get("/town/analyses/%C3%A9t%C3%A9%201/report.html?a=1").endswith("été 1/report.html")
    assert get("/town/", Host="elsewhere.invalid") == 403


@pytest.mark.parametrize(
    "path",
    ["/", "/bikeseg.toml", "/town/warehouse.duckdb", "/town/../warehouse.duckdb", "/town/%2e%2e%2fwarehouse.duckdb", "/town/link", "/town/.draft", "/town/analyses/", "/town/%00", "/town/" + "a" * 300],
)  # fmt: skip
def test_nothing_else_is_served(get, path):
    assert get(path) == 404
