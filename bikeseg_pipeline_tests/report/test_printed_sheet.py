import re
from datetime import UTC, datetime

import pytest

from bikeseg_pipeline.results.demand.sheet import Sheet, Stop


@pytest.mark.parametrize(("takes", "leaves"), [(20, 20), (32, 32), (10, 58), (60, 62), (110, 120)])
def test_the_crews_sheet_prints_on_one_page(browser, takes, leaves):
    name = "Rua Tenente Coronel Ribeiro dos Reis / Rua Conde de Almoster, junto à estação"
    actions = ["take"] * takes + ["leave"] * leaves
    stops = [
        Stop(f"{n:036}", name, action, 12, 20, 8, 30, 10.5, None, None, name)
        for n, action in enumerate(actions)
    ]
    page = browser.new_page()
    page.set_content(Sheet("gira", datetime.now(UTC), stops, ["A warning."] * 3).as_html())
    assert page.locator(".bikes").count() == len(stops)
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1
    page.close()
