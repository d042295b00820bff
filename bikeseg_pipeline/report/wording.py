"""How the templates write numbers, days and durations."""

from collections.abc import Callable, Sequence
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

from markupsafe import Markup, escape

MONTHS = (  # Not strftime's, which follow the machine's language.
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
UNKNOWN = "\N{EN DASH}"
# Three hours are an eighth of a day; up to half as much again is no peak.
EVEN_SHARE = 1.5 / 8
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
    # Halves go up, as they do in the page's scripts.
    digits = min(1, 1 - Decimal(estimate).adjusted())
    rounded = float(Decimal(str(estimate)).quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP))
    return count(int(rounded) if rounded.is_integer() else rounded, noun).replace("-", "\N{MINUS SIGN}")


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}".replace("%", "\N{NO-BREAK SPACE}%")


def score(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:z.2f}".replace("-", "\N{MINUS SIGN}")


def duration(minutes: float) -> str:
    hours, rest = divmod(round(minutes), 60)
    return f"{hours} h {rest} min".removeprefix("0 h ").removesuffix(" 0 min")


def worst_hours(by_hour: Sequence[float]) -> str:
    """The three hours in a row that hold most of a day's trouble, and how much of it. They may span midnight.

    >>> worst_hours([0] * 7 + [2, 5, 1] + [0] * 13 + [2])
    '80\\xa0% from 07:00 to 10:00'
    """
    sums = [sum(by_hour[(start + step) % 24] for step in range(3)) for start in range(24)]
    # Of windows that hold as much, the one that begins with trouble.
    start = max(range(24), key=lambda hour: (round(sums[hour], 6), by_hour[hour] > 0))
    if sums[start] <= EVEN_SHARE * sum(by_hour):
        return "spread over the day"
    span = f"{start:02}:00 to {(start + 2) % 24 + 1:02}:00"
    return f"{percent(sums[start] / sum(by_hour))} from {span}"


def month(when: date) -> str:
    return f"{MONTHS[when.month - 1]} {when.year}"


def day(when: date) -> str:
    return f"{when.day} {MONTHS[when.month - 1]}"


def period(days: list[str]) -> str:
    first, last = date.fromisoformat(days[0]), date.fromisoformat(days[-1])
    end = f"{last.day} {month(last)}"
    if first == last:
        return end
    start = f"{first.day} {month(first)}" if first.year != last.year else day(first)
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
    function.__name__: function
    for function in (about, count, day, duration, linked, percent, score, period, sentence)
}
