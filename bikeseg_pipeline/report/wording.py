"""How the templates write numbers, days and durations."""

from collections.abc import Callable
from datetime import date

from markupsafe import Markup, escape

MONTHS = (  # Not strftime's, which follow the machine's language.
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
UNKNOWN = "\N{EN DASH}"
CREDIT_LINKS = {
    "Open-Meteo": "https://open-meteo.com/",
    "CC BY 4.0": "https://creativecommons.org/licenses/by/4.0/",
    "sunrise-sunset.org": "https://sunrise-sunset.org/",
}


def count(number: float, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' if noun and number != 1 else ''}".strip()


def about(estimate: float, noun: str = "") -> str:
    """An estimate to two significant digits, with a decimal only below ten.

    >>> about(1111.8), about(116.8, "trip"), about(4.26), about(0.97, "trip")
    ('1,100', '120 trips', '4.3', '1 trip')
    """
    rounded = round(float(f"{estimate:.2g}"), 1)
    return count(int(rounded) if rounded.is_integer() else rounded, noun).replace("-", "\N{MINUS SIGN}")


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}".replace("%", "\N{NO-BREAK SPACE}%")


def score(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:z.2f}".replace("-", "\N{MINUS SIGN}")


def duration(minutes: float) -> str:
    hours, rest = divmod(round(minutes), 60)
    return f"{hours} h {rest} min".removeprefix("0 h ").removesuffix(" 0 min")


def hours(spans: str | None) -> str:
    """Runs of hours such as `00:00-08:00, 18:00-24:00`, with those that meet at midnight joined."""
    runs = [span.split("-") for span in spans.split(", ")] if spans else []
    if runs and runs[0][0] == "00:00" and runs[-1][1] == "24:00":
        if len(runs) == 1:
            return "at all hours"
        runs[-1][1] = runs.pop(0)[1]
    return ", ".join("\N{EN DASH}".join(run) for run in runs)


def month(day: date) -> str:
    return f"{MONTHS[day.month - 1]} {day.year}"


def period(days: list[str]) -> str:
    first, last = date.fromisoformat(days[0]), date.fromisoformat(days[-1])
    end = f"{last.day} {month(last)}"
    if first == last:
        return end
    start = (
        f"{first.day} {month(first)}" if first.year != last.year else f"{first.day} {MONTHS[first.month - 1]}"
    )
    return f"{first.day if month(first) == month(last) else start} to {end}"


def sentence(text: str) -> str:
    """With a capital and a full stop, and no line break before a per cent sign."""
    return (text[:1].upper() + text[1:].rstrip(".") + ".").replace(" %", "\N{NO-BREAK SPACE}%")


def linked(credit: str) -> Markup:
    """A credit, with the links that its source's terms ask for."""
    text = escape(credit)
    for name, url in CREDIT_LINKS.items():
        text = text.replace(name, Markup('<a href="{}" rel="noopener">{}</a>').format(url, name))
    return text


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function for function in (about, count, linked, percent, score, period, sentence)
}
