"""The commands and their arguments."""

import atexit
import gc
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from bikeseg_pipeline.cli.interrupts import watch_for_interrupts
from bikeseg_pipeline.errors import BikesegError

app = typer.Typer(
    help="Which kinds of stations, days and riders does a bike-share network have?\n\n"
    "Everything is kept in the folder $BIKESEG_DATA, or else in ./data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

NetworkName = Annotated[str, typer.Argument(metavar="NETWORK", help="The network's name.")]


@app.command()
def demo() -> None:
    """Take a generated city through the whole pipeline."""
    from bikeseg_pipeline.cli.running import run_network
    from bikeseg_pipeline.demo import generate_city, write_city
    from bikeseg_pipeline.project import Project

    os.environ["BIKESEG_OFFLINE"] = "1"
    project, city = Project.current(), generate_city()
    region: dict[str, Any] = {"timezone": city.timezone, "country": city.country}
    project.add("demo", title="Demo city", synthetic=True, **region)
    write_city(city, project.folder / "demo" / "inbox")
    print("The demo city is synthetic. One of its files is broken on purpose.")
    run_network(project, "demo")


@app.command()
def add(
    network: NetworkName,
    timezone: Annotated[str | None, typer.Option(help="Its time zone, such as Europe/Oslo.")] = None,
    country: Annotated[str | None, typer.Option(help="Its country's code, such as NO, for holidays.")] = None,
    subdivision: Annotated[str | None, typer.Option(help="Its region's code, for local holidays.")] = None,
    title: Annotated[
        str | None, typer.Option(help="What the report calls it, such as Oslo Bysykkel.")
    ] = None,
    feed: Annotated[
        str | None, typer.Option(metavar="URL", help="Its GBFS feed, which `bikeseg up` then polls.")
    ] = None,
) -> None:
    """Add a network. gira and velov are known without this."""
    from bikeseg_pipeline.preparation.calendar.public_holidays import check_region
    from bikeseg_pipeline.preparation.feeds.polling import try_feed
    from bikeseg_pipeline.project import Project
    from bikeseg_pipeline.settings.network import PRESETS, Network

    def check(settings: Network) -> None:
        check_region(settings)
        if (warehouse := project.warehouse(network, settings)).path.exists():
            warehouse.upgrade()  # It refuses a zone other than that of its files.

    project = Project.current()
    is_new = network not in project.names()
    if is_new and not timezone and network not in PRESETS:
        raise BikesegError(f"{network} needs its time zone, as in --timezone Europe/Oslo.")
    region = {"country": country and country.upper(), "subdivision": subdivision}
    project.add(
        network, check, title=title, timezone=timezone, **region, feed={"url": feed} if feed else None
    )
    print(f"{'Added' if is_new else 'Changed'} {network} in {project.settings_file}.")
    if is_new and not project.network(network).country:
        print(f"Only weekends are days off. For public holidays: bikeseg add {network} --country CODE")
    inbox = project.folder / network / "inbox"
    print(f"Load files with `bikeseg run {network} PATH...`, or drop them in {inbox}")
    if feed:
        print(f"{try_feed(project.network(network).feed)} It is polled while `bikeseg up` runs.")


@app.command()
def run(
    network: NetworkName,
    paths: Annotated[list[Path] | None, typer.Argument(help="Files, archives or folders to load.")] = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="DAY", help="The first day, month or year, as 2024-06-01.")
    ] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="DAY", help="The last one, included.")] = None,
    name: Annotated[
        str | None, typer.Option(help="Save the results under this name, for `bikeseg compare`.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="SETTING=VALUE", help="A setting for this run, as segments.k=5."),
    ] = None,
) -> None:
    """Load files and the inbox, then bring every table and the report up to date.

    With --from or --to, those days are computed again and analysed. Without, the analyses cover the last
    56 days that have data. A run with a period, settings or a name of its own is also saved, in
    published/analyses.
    """
    from bikeseg_pipeline.cli.assignments import parse_assignments
    from bikeseg_pipeline.cli.running import run_network
    from bikeseg_pipeline.project import Project, with_overrides
    from bikeseg_pipeline.publishing.saved import checked_name

    project = Project.current()
    period = {
        key: _days_in(given)[end]
        for key, given, end in (("from_day", first, 0), ("to_day", last, 1))
        if given
    }
    settings = parse_assignments(assignments or [], project.network(network)) | period
    with_overrides(project.network(network), settings)
    save_as = None if name is None else checked_name(name)
    if missing := [path for path in paths or () if not path.exists()]:
        raise BikesegError(f"{missing[0]} does not exist.")
    project.add(network)
    run_network(project, network, [path.resolve() for path in paths or ()], settings, save_as)


@app.command()
def compare(
    network: NetworkName,
    before: Annotated[str, typer.Argument(help="The name of a saved analysis.")],
    after: Annotated[str, typer.Argument(help="The name of another.")],
) -> None:
    """Show and publish what changed between two saved analyses: fleet, activity, outages and stations."""
    from bikeseg_pipeline.cli.comparing import print_comparison
    from bikeseg_pipeline.project import Project

    print_comparison(Project.current(), network, before, after)


@app.command()
def inspect(
    network: NetworkName,
    file: Annotated[Path, typer.Argument(help="A file or an archive.")],
    save: Annotated[bool, typer.Option("--save", help="Write the new layout into bikeseg.toml.")] = False,
    column: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=HEADER", help="Say what a column is, as bikes=Räder.")
    ] = None,
) -> None:
    """Show how a file would be read. Where no layout fits, work one out from its values."""
    from bikeseg_pipeline.cli.inspecting import print_inspection
    from bikeseg_pipeline.project import Project

    print_inspection(Project.current(), network, file, column or [], save)


def _days_in(given: str) -> tuple[str, str]:
    """The first and the last day of a day, a month or a year."""
    from pandas import Period

    with suppress(ValueError):
        if re.fullmatch(r"[12]\d{3}(-\d\d?){0,2}", given):
            period = Period(given)
            return f"{period.start_time:%Y-%m-%d}", f"{period.end_time:%Y-%m-%d}"
    raise BikesegError(f"{given!r} is no day, month or year. Write it as 2024-06-01, 2024-06 or 2024.")


@app.command()
def remove(
    network: NetworkName,
    file: Annotated[Path, typer.Argument(help="Its path, or its name if no other loaded file has that.")],
) -> None:
    """Take out a file that was loaded by mistake. The file itself is not touched."""
    from bikeseg_pipeline.cli.running import run_network
    from bikeseg_pipeline.ingest.removal import remove_file
    from bikeseg_pipeline.project import Project
    from bikeseg_pipeline.warehouse.locks import holding

    project = Project.current()
    warehouse = project.existing_warehouse(network)
    with holding(warehouse.folder / "run.lock", network):
        name, rows = remove_file(warehouse, file)
    print(f"Removed {name} and its {rows:,} rows.")
    run_network(project, network)


@app.command()
def rename(
    network: NetworkName,
    segment: Annotated[int, typer.Argument(metavar="ID", help="The segment's id, as a run prints it.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help='Its new name, or "" for the generated one.')],
) -> None:
    """Give a segment a name of your own. It is kept in bikeseg.toml."""
    from bikeseg_pipeline.cli.segments import rename_segment
    from bikeseg_pipeline.project import Project

    rename_segment(Project.current(), network, segment, name)


@app.command()
def redraw(network: NetworkName) -> None:
    """Draw the standing segments afresh. Those that stay much the same keep their ids."""
    from bikeseg_pipeline.cli.segments import redraw_segments
    from bikeseg_pipeline.project import Project

    redraw_segments(Project.current(), network)


@app.command()
def query(
    network: NetworkName,
    sql: Annotated[str, typer.Argument(metavar="SQL", help="Try SHOW TABLES, or FROM segments.")],
    csv: Annotated[bool, typer.Option("--csv", help="Print every row as CSV.")] = False,
) -> None:
    """Query the warehouse, read-only. A saved analysis goes by its name, as in FROM spring.segments."""
    from bikeseg_pipeline.cli.querying import print_query
    from bikeseg_pipeline.project import Project

    print_query(Project.current().existing_warehouse(network), sql, as_csv=csv)


@app.command()
def plan(
    network: NetworkName,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Plan for then, as '2024-06-01 06:30'. A later time starts from the forecast.",
        ),
    ] = None,
    bikes: Annotated[int | None, typer.Option(min=3, metavar="N", help="The most bikes to move.")] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print the stops as CSV.")] = False,
) -> None:
    """Say where to take bikes and where to leave them, from the latest readings."""
    from bikeseg_pipeline.cli.planning import print_plan
    from bikeseg_pipeline.project import Project
    from bikeseg_pipeline.warehouse.step import Run

    print_plan(Run(Project.current().existing_warehouse(network)), at, bikes, as_csv=csv)


@app.command()
def up(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000) -> None:
    """Start Dagster's UI and daemon, with the sensors and schedules on."""
    from bikeseg_pipeline.cli.serving import serve
    from bikeseg_pipeline.project import Project

    serve(Project.current(), port)


def main() -> None:
    """Run a command. A failure is one line and a non-zero exit; BIKESEG_DEBUG=1 gives the traceback."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # The imports make millions of objects that never die, and looking for garbage among them takes a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    was_interrupted = watch_for_interrupts()
    try:
        app()
    except SystemExit:
        raise
    except BaseException as error:
        if os.environ.get("BIKESEG_DEBUG"):
            raise
        if was_interrupted():
            print("Interrupted. The next run goes on from here.", file=sys.stderr)
            sys.exit(130)
        print(f"Error: {_one_line(error)}", file=sys.stderr)
        sys.exit(1)


def _one_line(error: BaseException) -> str:
    if isinstance(error, BikesegError):
        return str(error)
    if error.__cause__:  # Dagster and SQLAlchemy wrap what went wrong.
        return _one_line(error.__cause__)
    first_line = next(iter(str(error).splitlines()), "")
    return first_line if isinstance(error, OSError) else f"{type(error).__name__}: {first_line}"
