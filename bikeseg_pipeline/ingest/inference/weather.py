"""Weather: a row for each time, and measurements that only their headers can name."""

import numpy as np

from bikeseg_pipeline.ingest.headers import unit_in
from bikeseg_pipeline.ingest.inference.columns import Column
from bikeseg_pipeline.ingest.inference.guess import Guess, either
from bikeseg_pipeline.ingest.inference.hints import HINTS
from bikeseg_pipeline.ingest.units import WEATHER_UNITS
from bikeseg_pipeline.settings.layouts import WEATHER_VARIABLES


def guess_weather(guess: Guess) -> bool:
    """Whether the file has times that do not repeat, and a header that names a variable."""
    times = [time for time in guess.times if _hardly_repeats(time)]
    for variable in WEATHER_VARIABLES:
        if named := guess.named(variable):
            guess.assign(variable, named)
        elif variable in HINTS:
            units = ("", *WEATHER_UNITS[variable])
            hinted = guess.hinted(variable, guess.numbers)
            guess.choose(variable, [column for column in hinted if unit_in(column.source.header) in units])
    return bool(guess.roles and guess.choose("time", times))


def guess_unnamed_weather(guess: Guess) -> bool:
    """Whether the file has times at even steps and measurements beside them. It then asks what they are."""
    times = [time for time in guess.times if _has_even_steps(time)]
    measured = [column for column in guess.numbers if column.distinct > 1]
    if not times or not any(np.any((c.number % 1 > 0) & (c.number > 1)) for c in measured):
        return False
    guess.choose("time", times)
    guess.questions.append(
        f"what {either(measured)} measures, and in which unit. Name one or more of "
        f"{', '.join(WEATHER_VARIABLES)}"
    )
    return True


def _hardly_repeats(time: Column) -> bool:
    return len({*time.seconds}) > len(time.seconds) / 2


def _has_even_steps(time: Column) -> bool:
    """The sample may have skipped rows, so any whole number of minutes will do."""
    steps = np.diff(time.seconds[~np.isnan(time.seconds)])
    return bool(np.mean((steps > 0) & (steps % 60 == 0)) > 0.9)
