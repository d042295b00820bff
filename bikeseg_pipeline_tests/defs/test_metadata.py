import re
from base64 import b64decode
from xml.etree import ElementTree

import pytest

from bikeseg_pipeline import catalog
from bikeseg_pipeline.defs import metadata
from bikeseg_pipeline.report import sketches
from bikeseg_pipeline_tests.conftest import TABLES


def texts_in(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    ("name", "caption"),
    [
        ("segments", "SELECT name FROM segments"),
        ("biclusters", "SELECT name FROM bicluster_patterns"),
        (
            "rider_segment_profiles",
            "SELECT name FROM rider_segment_profiles ORDER BY month DESC, riders DESC",
        ),
    ],
)
def test_assets_show_a_picture_a_table_and_the_report(demo, city, name, caption):
    def metadata_of(network):
        with network.warehouse.reading() as session:
            table = TABLES[name]
            return metadata.of_tables(session, network.as_run(), catalog.maker_of(table), [table])[table]

    shown = metadata_of(demo)
    svg = b64decode(re.search(r"base64,(.*?)\)", shown["picture"].value)[1])
    assert demo.value(caption) in " ".join(filter(None, texts_in(svg)))
    assert shown["summary"].records
    assert shown["report"].value == str(demo.folder / "published" / "report.html")
    assert metadata_of(city.run()).keys() == {"dagster/row_count", "skipped", "preview"}


def test_a_caption_stays_text():
    picture = sketches.day([[0, float("nan"), 100]], "#000", (0, 100))
    assert "</text><script>&" in texts_in(sketches.sheet([("</text><script>&\x07", picture)]))
