import shutil

import pytest
from playwright.sync_api import sync_playwright

from bikeseg_pipeline_tests.towns import commuters

NO_HOSTS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="session")
def town(shared_city):
    def build(city):
        city.write("week.csv", commuters())
        city.run()

    return shared_city("town", {"timezone": "Europe/Lisbon"}, build)


@pytest.fixture(scope="module")
def launch():
    if not (chromium := next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)):
        pytest.skip("install Chromium to test the report in a browser")
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=chromium, args=[NO_HOSTS, *flags])


@pytest.fixture(scope="module")
def browser(launch):
    return launch("--disable-webgl", "--disable-gpu")


@pytest.fixture
def open_report(browser):
    """Opens a network's report, and fails the test on any console error. No request leaves the machine."""
    errors, contexts = [], []

    def opened(city, link="", size=(1280, 900), answer=None):
        """The reader is offline, unless there is a function to `answer` the page's requests."""
        # A reader west of UTC would see each day as the one before, if the report used their zone.
        context = browser.new_context(
            viewport={"width": size[0], "height": size[1]}, offline=not answer, timezone_id="Pacific/Honolulu"
        )
        contexts.append(context)
        page = context.new_page()
        page.requested = []

        def intercept(route):
            page.requested.append(route.request.url)
            answer(route) if answer else route.abort()

        context.route(lambda url: url.startswith("http"), intercept)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.goto((city.folder / "published" / "report.html").as_uri() + link, timeout=60_000)
        page.wait_for_selector("body[data-state=drawn]", timeout=60_000)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert errors == []
