"""The report: one HTML file with the sections' content, their templates and scripts, and plotly.js."""

from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup

from bikeseg_pipeline import catalog
from bikeseg_pipeline.figures import palette
from bikeseg_pipeline.publishing.trust import analysis_facts, trust_section
from bikeseg_pipeline.report import sketches, wording
from bikeseg_pipeline.report.section import Content, Row
from bikeseg_pipeline.warehouse.session import Session

SHELL = Path(__file__).with_name("page")


def report_html(session: Session) -> str:
    facts, trust = analysis_facts(session), trust_section(session)
    data: Row = {
        "has_street_map": facts["network"]["street_map"] == "True",
        "colours": palette.COLOURS,
        "week_scale": palette.WEEK_SCALE,
        "days": session.column("SELECT day::VARCHAR FROM analysis_days ORDER BY day"),
        "is_working_day": session.column("SELECT is_working_day FROM analysis_days ORDER BY day"),
        "coverage": trust.pop("coverage"),
    }
    sections: dict[str, Content] = {}
    for package, section in catalog.declared("report", "SECTION").items():
        sections[package] = section.content(session, data)
        data |= sections[package].data
    folders = {package: Path(str(files(package))) / "page" for package in sections}

    def own_files(pattern: str) -> list[Path]:
        return [file for folder in folders.values() for file in sorted(folder.glob(pattern))]

    scripts = [_plotly(), SHELL / "common.js", SHELL / "map.js", *own_files("*.js")]
    return (
        page_templates(folders)
        .get_template("report.html")
        .render(
            **data | trust,
            data=data,
            facts=facts,
            sections=sections,
            styles=_markup([SHELL / "page.css", SHELL / "sections.css", *own_files("*.css")]),
            scripts=_markup([*scripts, SHELL / "trust.js", SHELL / "start.js"]),
        )
    )


def page_templates(folders: dict[str, Path]) -> jinja2.Environment:
    """A section's templates are named as in `bikeseg_pipeline.results.riders/section.html`."""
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
    templates.globals["sketches"] = sketches
    return templates


def _markup(paths: list[Path]) -> list[Markup]:
    return [Markup(path.read_text(encoding="utf-8")) for path in paths]


def _plotly() -> Path:
    """Read from the package's files, as nothing of its Python is needed."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
