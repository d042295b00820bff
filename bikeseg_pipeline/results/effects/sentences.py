"""The effects in words. A sentence claims a direction only where the interval, as printed, leaves out 0."""

from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.section import Row

# An interval that holds 0 and reaches this change says nothing.
BOUNDLESS = 9


def worded(effect: Row) -> Row:
    """With its `figure` and `interval` as text, and whether it `is_clear` or `is_vague`."""
    low, high = effect["change_low"], effect["change_high"]
    has_interval = low is not None and high is not None
    is_clear = has_interval and round(100 * low) * round(100 * high) > 0
    return effect | {
        "figure": f"{_signed(effect['change'])}\N{NO-BREAK SPACE}%",
        "interval": f"{_signed(low)} to {_signed(high)}" if has_interval else "no interval",
        "is_clear": is_clear,
        "is_vague": has_interval and not is_clear and high > BOUNDLESS,
    }


def findings(effects: list[Row], measure: str) -> list[str]:
    """Of effects that are `worded`."""
    what = "trips" if measure == "trips" else "changes of fill"
    weather = [effect for effect in effects if effect["kind"] != "holiday"]
    holidays = [effect for effect in effects if effect["kind"] == "holiday"]
    said = [_about_weather(effect, what) for effect in weather if effect["is_clear"]]
    if weather and not said:
        said.append("the weather has no clear effect so far")
    if holidays:
        said += _about_holidays(holidays, what) or ["no holiday clearly differs from an ordinary day"]
    return [wording.sentence(each) for each in said]


def _about_weather(effect: Row, what: str) -> str:
    cause = effect["effect"] if effect["kind"] == "rain" else f"a day that is {effect['effect']},"
    return f"{cause} brings {effect['figure'][1:]} {'more' if effect['change'] > 0 else 'fewer'} {what}"


def _about_holidays(holidays: list[Row], what: str) -> list[str]:
    said = []
    for side, sign in (("fewer", -1), ("more", 1)):
        if own := [each for each in holidays if each["is_clear"] and sign * each["change"] > 0]:
            most = max(own, key=lambda each: abs(each["change"]))
            several = f"{len(own)} holidays, above all " * (len(own) > 1)
            said.append(f"there are clearly {side} {what} on {several}{most['effect']} ({most['figure']})")
    return said


def _signed(change: float) -> str:
    """In whole per cent, and from 100 up to two digits."""
    percent = round(100 * change)
    return f"{'+' * (percent > 0)}{wording.about(percent)}"
