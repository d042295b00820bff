import re
import shutil
import subprocess
import sys
from pathlib import Path

from bikeseg_pipeline_tests.files import random_trips, trip_file
from bikeseg_pipeline_tests.processes import bikeseg
from docs.generate import pages

ROOT = Path(__file__).parents[1]


def test_the_generated_pages_are_current():
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text, "run: uv run python docs/generate.py"


def test_every_link_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{page.name} links to {file}#{anchor}"


def test_the_example_of_an_analysis_works_in_a_warehouse_made_before_it(city, tmp_path):
    city.write("a.csv", trip_file(*random_trips(0, "2024-01-01", 2)))
    city.load()
    package = shutil.copytree(ROOT / "bikeseg_pipeline", tmp_path / "code" / "bikeseg_pipeline")
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    for name, code in re.findall(r"```\w+\n(?:#|--) (\S+/\S+)\n(.*?)```", page, re.DOTALL):
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(code)
    (package / "results" / "peaks" / "__init__.py").touch()
    (tmp_path / "bikeseg.toml").write_text('[networks.city]\ntimezone = "Europe/Lisbon"\npeaks.top = 3\n')
    program = (
        f"import sys; sys.path.insert(0, {str(package.parent)!r});"
        "from bikeseg_pipeline import pipeline, project; from bikeseg_pipeline.results.peaks.tables import PEAK_HOURS;"
        "pipeline.update(pipeline.Run(project.Project.current().warehouse('city')), {}, up_to=[PEAK_HOURS])"
    )
    bikeseg(tmp_path, program=program)
    assert city.value("SELECT count(*) FROM peak_hours") == 3 * 3


def test_the_lyon_example(real_data, city, tmp_path):
    command = [
        sys.executable,
        ROOT / "examples/lyon_paper.py",
        real_data / "lyon/velov.rda",
        "--csv",
        tmp_path / "velov.csv",
    ]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    needed = dict(re.findall(r"(\w+): (\d+) biclusters cover 75", output))
    assert 65 <= int(needed["paper"]) <= 94
    assert int(needed["largest_first"]) <= 25
    city.add(timezone="Europe/Paris").load(tmp_path / "velov.csv")
    assert city.rows("SELECT count(*), count(DISTINCT station_id) FROM status") == [(346 * 181, 346)]
    assert city.value("SELECT name FROM stations WHERE station_id = '1016'") == "PÊCHERIE"
    first = "SELECT fill FROM status WHERE station_id = '3010' AND time = '2014-03-09 11:00'"
    assert round(city.value(first), 3) == 0.167
