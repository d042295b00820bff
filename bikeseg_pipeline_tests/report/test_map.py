import http.server
import math
import threading

import numpy as np
import pytest
from playwright.sync_api import expect

from bikeseg_pipeline_tests.report.pages import find
from bikeseg_pipeline_tests.towns import commuters

STYLE = "https://tiles.openfreemap.org/styles/positron"
BANK = {"lon": -9.14, "lat": 38.72}


@pytest.fixture(scope="module")
def browser(launch):
    return launch("--use-angle=swiftshader", "--enable-unsafe-swiftshader")


@pytest.fixture
def tile_server():
    """Has an empty vector tile for every address, and notes which were asked for."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(204)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def span(page, axis="xaxis"):
    return np.array(page.locator("#hotspot-map .canvas").evaluate(f"chart => chart.layout.{axis}.range"))


def test_it_moves_by_button_mouse_and_keyboard(town, open_report):
    page = open_report(town)
    canvas, whole = page.locator("#hotspot-map .canvas"), span(page)
    expect(canvas.get_by_text("Depository")).to_be_visible()  # Without streets, names give the bearings.
    box = canvas.bounding_box()
    assert page.locator("#hotspot-map button").first.bounding_box()["y"] >= box["y"] + box["height"]
    page.click("#hotspot-map [aria-label='Zoom in']")
    assert np.ptp(span(page)) == pytest.approx(np.ptp(whole) / 2)
    page.mouse.move(box["x"] + 50, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 250, box["y"] + 50, steps=4)
    page.mouse.up()
    page.click("#hotspot-map [aria-label='Zoom out']")
    assert span(page).mean() < whole.mean()
    page.click("#hotspot-map [aria-label='Show all stations']")
    assert span(page) == pytest.approx(whole, abs=1e-12)

    north = span(page, "yaxis")
    for key in ("ArrowRight", "ArrowUp", "+"):
        canvas.press(key)
    assert span(page).mean() > whole.mean()
    assert span(page, "yaxis").mean() > north.mean()
    assert np.ptp(span(page)) == pytest.approx(np.ptp(whole) / 2)

    page.click("#hotspot-map [aria-label='Show all stations']")
    pin = canvas.locator(".point").last.bounding_box()
    page.mouse.move(pin["x"] + pin["width"] / 2, pin["y"] + pin["height"] / 2)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_function(f"MAPS[0].ranges().x[0] > {whole[0]}")
    stayed = canvas.locator(".point").last.bounding_box()
    assert stayed["x"] == pytest.approx(pin["x"], abs=15)  # A pin keeps its distance from its station.
    canvas.locator(".point").last.click(force=True)
    expect(page.locator("#detail-name")).to_have_text(page.locator("#hotspots .station").last.text_content())


def test_towns_are_groups_that_lie_far_apart(town, open_report):
    page = open_report(town)
    expect(page.get_by_label("Show the next town")).to_have_count(0)
    metre = 1 / 40_075_017

    def towns(*starts):
        points = [
            {"x": 0.5 + (start + 50 * step) * metre, "y": 0.5} for start in starts for step in range(12)
        ]
        return [round((box["x"][0] - 0.5) / metre) for box in page.evaluate("all => townsOf(all)", points)]

    assert towns(0, 9000, 9300) == [9000, 0]
    assert towns(0, 1000) == []


def test_streets_lie_true_under_the_stations(town, open_report, tile_server):
    tiles = f"http://127.0.0.1:{tile_server.server_port}"
    style = {
        "version": 8,
        "sources": {
            "streets": {"type": "vector", "tiles": [tiles + "/{z}/{x}/{y}.pbf"], "maxzoom": 14},
            "bank": {"type": "geojson", "data": {"type": "Point", "coordinates": list(BANK.values())}},
        },
        "layers": [
            {"id": "roads", "type": "line", "source": "streets", "source-layer": "transportation"},
            {
                "id": "bank",
                "type": "circle",
                "source": "bank",
                "paint": {"circle-color": "#f00", "circle-radius": 3},
            },
        ],
    }

    def answer(route):
        if route.request.url.startswith(tiles):
            route.continue_()
        else:
            route.fulfill(json=style, headers={"Access-Control-Allow-Origin": "*"})

    page = open_report(town, answer=answer)
    find(page, "Bank")
    for key in ("ArrowUp", "+"):
        page.wait_for_function(IS_RED_UNDER_THE_RING)
        page.locator("#hotspot-map .canvas").press(key)
    page.set_viewport_size({"width": 1500, "height": 800})
    page.wait_for_function(IS_RED_UNDER_THE_RING)
    expect(page.locator("#hotspot-map .attribution")).to_contain_text(
        "© OpenMapTiles Data from OpenStreetMap"
    )
    assert [url for url in page.requested if not url.startswith(tiles)] == [STYLE]
    across = 2 ** (zoom := max(int(path.split("/")[1]) for path in tile_server.asked))
    row = (1 - math.asinh(math.tan(math.radians(BANK["lat"]))) / math.pi) / 2 * across
    assert f"/{zoom}/{int((180 + BANK['lon']) / 360 * across)}/{int(row)}.pbf" in tile_server.asked


IS_RED_UNDER_THE_RING = """() => {
    const streets = document.querySelector("#hotspot-map .streets .maplibregl-canvas");
    if (!streets) return false;
    const ring = [...document.querySelectorAll("#hotspot-map .canvas .point")].at(-1).getBoundingClientRect();
    const frame = streets.getBoundingClientRect();
    const copy = new OffscreenCanvas(streets.width, streets.height).getContext("2d");
    copy.drawImage(streets, 0, 0);
    const [x, y] = [ring.x + ring.width / 2 - frame.x, ring.y + ring.height / 2 - frame.y];
    const scale = streets.width / frame.width;
    return copy.getImageData(x * scale, y * scale, 1, 1).data[0] > 250;
}"""


def test_a_network_can_name_itself_and_do_without_streets(city, open_report):
    city.write("week.csv", commuters(days=2))
    city.add(title="<i>Town</i>", credit="<b>Town Bikes</b>", street_map=False).run()
    page = open_report(city, answer=lambda route: route.abort())
    expect(page.locator(".network")).to_have_text("<i>Town</i>")
    expect(page.locator("footer")).to_contain_text("Data: <b>Town Bikes</b>.")
    expect(page.locator("#hotspot-map .point").first).to_be_visible()
    assert page.requested == []
