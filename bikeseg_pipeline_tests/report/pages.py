"""What a reader does on the page."""

VIEWS = ("Manager", "Crew", "Analyst", "Researcher")


def traces(page, selector):
    return page.locator(selector).evaluate("chart => chart.data")


def find(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def go(page, view):
    page.locator("#top nav").get_by_text(view).click()
    page.wait_for_selector(f"#{view.lower()}.current")
