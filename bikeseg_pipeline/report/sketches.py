"""Small SVG pictures that need no script: for the top of the report, and for Dagster's asset pages."""

from collections.abc import Callable, Sequence
from math import ceil, floor, isnan

from markupsafe import Markup

from bikeseg_pipeline.figures.palette import COLOURS, WEEK_SCALE

Curve = Sequence[float]
WIDTH, HEIGHT = 300, 122
LEFT, RIGHT, TOP, BOTTOM = 38, 284, 8, 102
CAPTIONED_HEIGHT, COLUMNS = HEIGHT + 36, 3


def value_range(signal: str, curves: Sequence[Curve]) -> tuple[float, float]:
    """In per cent: all of the docks for fill; for flow, as far as any curve goes, with room around zero."""
    if signal == "fill":
        return 0, 100
    values = [0, *(value for curve in curves for value in curve if not isnan(value))]
    room = max(1, (max(values) - min(values)) / 5)
    return floor(min(*values, -room)), ceil(max(*values, room))


def day(curves: Sequence[Curve], colour: str, limits: tuple[float, float], unit: str = " %") -> Markup:
    """Curves over the hours of a day: the first solid, and a second dashed."""
    low, high = limits
    parts = _hour_labels()

    def height(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low), 1)

    for level in (low, 0 if low else high / 2, high):
        y, label = height(level), f"{level:g}{unit}".replace("-", "\N{MINUS SIGN}")
        parts += [
            f'<path d="M{LEFT} {y}H{RIGHT}" stroke="{COLOURS["rule"]}"/>',
            _text(LEFT - 5, y + 3, label, "end"),
        ]
    for curve, stroke in zip(curves, ('"2.5"', '"1.5" stroke-dasharray="3 3"'), strict=False):
        path = _path(curve, LEFT, RIGHT, height)
        parts.append(
            f'<path d="{path}" fill="none" stroke="{colour}" stroke-linejoin="round" stroke-width={stroke}/>'
        )
    return _svg(parts, WIDTH, HEIGHT)


def sparkline(curve: Curve, colour: str, limits: tuple[float, float]) -> Markup:
    """A day's curve at the height of a line of text, on a ground that spans the limits."""
    (low, high), width, height = limits, 84, 20
    path = _path(
        curve, 0, width, lambda value: round(height - 1 - (height - 2) * (value - low) / (high - low), 1)
    )
    ground = f'<rect width="{width}" height="{height}" rx="3" fill="{COLOURS["paper"]}"/>'
    return _svg(
        [ground, f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.8"/>'], width, height
    )


def week(shares: Sequence[Curve]) -> Markup:
    """Seven rows of 24 hours, darker where the value is higher."""
    most = max(map(max, shares)) or 1
    width, height = (RIGHT - LEFT) / 24, (BOTTOM - TOP) / 7
    parts = [*_hour_labels(), f'<path d="M{LEFT} {TOP}H{RIGHT}V{BOTTOM}H{LEFT}" fill="{WEEK_SCALE[0]}"/>']
    for row, (name, hours) in enumerate(zip(("Mon", "", "Wed", "", "Fri", "", "Sun"), shares, strict=True)):
        y = TOP + row * height
        parts.append(_text(LEFT - 5, y + 10, name, "end"))
        for hour, share in enumerate(hours):
            if share:
                cell = f"M{LEFT + hour * width:.0f} {y:.0f}h9v12h-9"
                parts.append(f'<path d="{cell}" opacity="{share / most:.2f}"/>')
    return _svg([f'<g fill="{WEEK_SCALE[-1]}">', *parts, "</g>"], WIDTH, HEIGHT)


def sheet(pictures: Sequence[tuple[str, Markup]]) -> Markup:
    """Pictures in rows, each under its caption."""
    parts = ['<rect width="100%" height="100%" rx="8" fill="#fff"/>']
    for place, (caption, picture) in enumerate(pictures):
        x, y = place % COLUMNS * WIDTH + 8, place // COLUMNS * CAPTIONED_HEIGHT + 30
        short = caption if len(caption) <= 46 else caption[:45] + "\N{HORIZONTAL ELLIPSIS}"
        printable = "".join(filter(str.isprintable, short))  # XML allows no control character.
        title = Markup('<text x="8" y="-6" font-size="12" font-weight="bold">{}</text>').format(printable)
        parts.append(f'<g transform="translate({x} {y})">{title}{picture}</g>')
    return _svg(
        parts, min(len(pictures), COLUMNS) * WIDTH + 16, -(-len(pictures) // COLUMNS) * CAPTIONED_HEIGHT + 4
    )


def _path(curve: Curve, left: float, right: float, height: Callable[[float], float]) -> str:
    """The pen is lifted where a value is unknown."""
    path, pen = "", "M"
    for step, value in enumerate(curve):
        if not isnan(value):
            path += f"{pen}{left + (right - left) * (step + 0.5) / len(curve):.1f} {height(value)}"
        pen = "M" if isnan(value) else "L"
    return path


def _hour_labels() -> list[str]:
    return [
        _text(LEFT + (RIGHT - LEFT) * h / 24, HEIGHT - 5, f"{h:02}:00", "middle") for h in range(0, 25, 6)
    ]


def _text(x: float, y: float, text: str, anchor: str) -> str:
    look = f'text-anchor="{anchor}" font-size="10" fill="{COLOURS["muted"]}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {look}>{text}</text>'


def _svg(parts: Sequence[str], width: int, height: int) -> Markup:
    frame = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Arial,sans-serif"'
    return Markup(f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{"".join(parts)}</svg>')
