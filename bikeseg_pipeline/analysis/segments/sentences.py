"""What a segment's mean curves do through the day, in words."""

import numpy as np

from bikeseg_pipeline.analysis.day_shapes import DayShape, Move
from bikeseg_pipeline.analysis.segments.profiles import DAY_OFF, WORKING_DAY
from bikeseg_pipeline.analysis.station_signal import SignalKind


def describe_template(template: dict[str, np.ndarray], signal: SignalKind, is_own_range: bool = False) -> str:
    """`template` maps a kind of day to its curve. It is a mean, and single stations may swing more."""
    when = {WORKING_DAY: "on working days", DAY_OFF: "on days off"}
    unit = "of its own range" if is_own_range else "full"
    habits = (f"{when[kind]} {_habit(DayShape(curve, signal), unit)}" for kind, curve in template.items())
    return "; ".join(habits)


def _habit(shape: DayShape, unit: str) -> str:
    moves = shape.moves()
    if shape.signal == "fill":
        if not moves:
            return f"averages about {100 * shape.level:.0f} % {unit}"
        extent = f"between {100 * shape.stock.min():.0f} % and {100 * shape.stock.max():.0f} % {unit}"
        verbs = ("empties", "refills" if moves[0].change < 0 else "fills")
        return f"{', '.join(f'{verbs[move.change > 0]} {_span(move)}' for move in moves)} ({extent})"
    if not moves:
        return "arrivals and departures balance on average"
    return ", ".join(
        f"{'gains' if move.change > 0 else 'loses'} bikes {_span(move)} "
        f"({100 * abs(move.change):.0f} % of its daily trips)"
        for move in moves
    )


def _span(move: Move) -> str:
    clocks = (divmod(round(60 * hours) % (24 * 60), 60) for hours in (move.start_h, move.end_h))
    return " to ".join(f"{hour:02}:{minute:02}" for hour, minute in clocks)
