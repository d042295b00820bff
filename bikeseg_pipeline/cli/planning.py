"""`bikeseg plan`: the crew's sheet in the terminal, as CSV and as a page to print."""

import csv
import io
import sys
from contextlib import suppress
from dataclasses import astuple, fields
from datetime import datetime
from zoneinfo import ZoneInfo

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.results.demand.sheet import Sheet, Stop, make_sheet
from bikeseg_pipeline.spreadsheets import escaped, print_csv
from bikeseg_pipeline.warehouse.step import Run


def print_plan(run: Run, at: str | None, bikes: int | None, as_csv: bool) -> None:
    sheet = make_sheet(run, None if at is None else _local_time(at, run.settings.timezone), bikes)
    table, page = run.folder / "plan.csv", run.folder / "plan.html"
    # The byte order mark makes Excel read the accents.
    table.write_text(_csv(sheet), encoding="utf-8-sig")
    page.write_text(sheet.as_html(), encoding="utf-8")
    if as_csv:
        print_csv(table)
        sys.stderr.writelines(f"{warning}\n" for warning in sheet.warnings)
    else:
        print(sheet.title, sheet.summary, *sheet.warnings, *_lines(sheet), sep="\n")
        print(f"\nTo print: {page}\nAs CSV:   {table}")


def _local_time(given: str, timezone: str) -> datetime:
    zone = ZoneInfo(timezone)
    with suppress(ValueError):
        if 1970 <= (time := datetime.fromisoformat(given.strip())).year < 3000:
            return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)
    raise BikesegError(f"{given!r} is no time. Write it as '2024-06-01 06:30'.")


def _csv(sheet: Sheet) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow([*(field.name for field in fields(Stop)), "read_at", "forecast_for"])
    times = [time and time.isoformat(timespec="seconds") for time in (sheet.read_at, sheet.forecast_for)]
    for stop in sheet.stops:
        cells = [escaped(value) if isinstance(value, str) else value for value in astuple(stop)]
        writer.writerow([*cells, *times])
    return text.getvalue()


def _lines(sheet: Sheet) -> list[str]:
    lines = []
    for action in ("take", "leave") if sheet.stops else ():
        lines.append(f"\n{action.capitalize():>5} {sheet.start_heading:>5}  After  Saves  Station")
        for stop in sheet.stops_to(action):
            # A feed's text must not steer the terminal.
            station = "".join(character if character.isprintable() else " " for character in stop.label)
            figures = f"{stop.bikes:>5} {stop.bikes_now:>5} {stop.bikes_after:>6} {stop.trips_saved:>6.1f}"
            lines.append(f"{figures}  {station}")
    return lines
