"""The report: one HTML file with the sections' content, their templates and scripts, and plotly.js."""

import re
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup

from bikeseg_pipeline import catalog
from bikeseg_pipeline.figures import palette
from bikeseg_pipeline.publishing.trend import weekly_trend
from bikeseg_pipeline.publishing.trust import analysis_facts, trust_section
from bikeseg_pipeline.report import sketches, wording
from bikeseg_pipeline.report.section import Row
from bikeseg_pipeline.warehouse.session import Session

SHELL = Path(__file__).with_name("page")
SHARED_SCRIPTS = (
    "unpacking.js",
    "common.js",
    "saving.js",
    "charts.js",
    "streets.js",
    "geography.js",
    "map.js",
    "map_layers.js",
    "trust.js",
)
MACROS = ("station_link", "segment_link", "mark", "swatch", "absent", "changed_stations")


def report_html(session: Session) -> str:
    facts, unscripted = analysis_facts(session), trust_section(session)
    data = _shared_data(session, facts) | {"coverage": unscripted.pop("coverage")}
    headlines = []
    for section in catalog.declared("report", "SECTION").values():
        content = section.content(session, data)
        data |= content.data
        unscripted |= content.for_templates
        headlines.append(content.headline)

    own_scripts = [file for package, file in _page_files("*.js") if package != __package__]
    scripts = [_plotly(), *(SHELL / name for name in SHARED_SCRIPTS), *own_scripts, SHELL / "navigation.js"]
    return (
        _report_templates()
        .get_template("report.html")
        .render(
            **data | unscripted,
            data=data,
            facts=facts,
            headline=next(filter(None, headlines), "No results yet"),
            parts=_parts,
            trend=weekly_trend(session),
            station_by_id={station["station_id"]: station for station in data["stations"]},
            styles=_markup([file for _, file in _page_files("*.css")]),
            scripts=_markup(scripts),
        )
    )


@cache
def _folders() -> dict[str, Path]:
    sections = {
        package: Path(str(files(package))) / "page" for package in catalog.declared("report", "SECTION")
    }
    return {__package__: SHELL} | sections


def _page_files(pattern: str) -> list[tuple[str, Path]]:
    return [
        (package, file) for package, folder in _folders().items() for file in sorted(folder.glob(pattern))
    ]


def _parts(place: str) -> list[str]:
    """The templates that go in a place of the page, in the order of their numbers."""
    ordered = sorted(_page_files(f"{place}-*.html"), key=lambda part: part[1].name)
    return [f"{package}/{file.name}" for package, file in ordered]


@cache
def _report_templates() -> jinja2.Environment:
    """Kept, as compiling the templates takes longer than filling them."""
    return page_templates(_folders())


def _shared_data(session: Session, facts: Row) -> Row:
    network = facts["network"]
    days = session.column("SELECT day::VARCHAR FROM analysis_days ORDER BY day")
    title = network.get("title") or _title_from(network["name"])
    is_synthetic = network.get("synthetic") == "True"
    credits = "synthetic" if is_synthetic else "; ".join(facts["credit"].get("data", []))
    return {
        "title": title,
        "source": f"{title}{f', {wording.period(days)}' if days else ''}.{credits and f' Data: {credits}.'}",
        "is_synthetic": is_synthetic,
        # Real streets would lend an invented network a real city.
        "has_street_map": network["street_map"] == "True" and not is_synthetic,
        "colours": palette.COLOURS,
        "days": days,
        "is_working_day": session.column("SELECT is_working_day FROM analysis_days ORDER BY day"),
    }


def _title_from(name: str) -> str:
    return " ".join(word[:1].upper() + word[1:] for word in re.split("[_-]", name))


def page_templates(folders: dict[str, Path]) -> jinja2.Environment:
    """A section's templates are named as in `bikeseg_pipeline.results.riders/analyst-6.html`."""
    sections = jinja2.PrefixLoader(
        {name: jinja2.FileSystemLoader(folder) for name, folder in folders.items()}
    )
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader(SHELL), sections]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
    templates.filters |= wording.FILTERS
    macros = templates.get_template("macros.html").module
    templates.globals |= {"sketches": sketches} | {name: getattr(macros, name) for name in MACROS}
    return templates


def _markup(paths: list[Path]) -> list[Markup]:
    return [Markup(path.read_text(encoding="utf-8")) for path in paths]


def _plotly() -> Path:
    """Read from the package's files, as nothing of its Python is needed."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
