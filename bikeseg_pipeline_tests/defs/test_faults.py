"""Whatever happens to a run, the next one gives what a clean one gives."""

import os
import random
import resource
import shutil
import signal
import time
from unittest.mock import ANY

import duckdb
import pytest

from bikeseg_pipeline.demo import generate_city, write_city
from bikeseg_pipeline_tests.files import contents
from bikeseg_pipeline_tests.processes import bikeseg, network_in, start

KILLS = int(os.environ.get("BIKESEG_TEST_KILLS", "1"))


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """Files, how long a run on them takes, and every table that it gives. Many kills get real polls."""
    folder = tmp_path_factory.mktemp("clean")
    if {"BIKESEG_TEST_DATA", "BIKESEG_TEST_KILLS"} <= os.environ.keys():
        files = f"{os.environ['BIKESEG_TEST_DATA']}/gira/polls-2023-10-23_2023-11-05.tar.gz"
    else:
        write_city(generate_city(stations=15, days=8), files := folder / "files")
    began = time.monotonic()
    bikeseg(folder, "run", "gira", files)
    return files, time.monotonic() - began, contents(network_in(folder), tables=None)


def signalled(data, files, seconds, number):
    process = start(
        data, "run", "gira", files, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    time.sleep(seconds)
    process.send_signal(number)
    errors = process.communicate()[1]
    return process.returncode, errors


def test_ctrl_c_is_at_most_one_line(tmp_path, clean):
    files, seconds, _ = clean
    for share in (0.05, 0.3):
        code, errors = signalled(tmp_path / str(share), files, 0.3 + seconds * share, signal.SIGINT)
        assert code == 130, errors
        said = [line for line in errors.splitlines() if not line.endswith("...")]
        said = [line for line in said if not line.startswith("Refused")]  # One file is broken on purpose.
        assert said in ([], ["Interrupted. The next run goes on from here."])


@pytest.mark.parametrize("mishap", ["turned_into_another_error", "lost_in_a_finalizer"])
def test_ctrl_c_within_a_library(tmp_path, mishap):
    program = f"""
import contextlib, signal, time, weakref
from bikeseg_pipeline.cli import commands
def turned_into_another_error():
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    raise ImportError("initialization failed")
def lost_in_a_finalizer():
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
    for _ in range(500):
        time.sleep(0.01)
signal.signal(signal.SIGINT, signal.default_int_handler)
commands.app = {mishap}
commands.main()
"""
    process = start(tmp_path, program=program)
    assert process.communicate()[1] == "Interrupted. The next run goes on from here.\n"
    assert process.returncode == 130


def test_killed_at_any_moment(tmp_path, clean):
    files, seconds, expected = clean
    chance = random.Random(0)
    for kill in range(KILLS):
        share = 0.15 + 0.75 * (kill + chance.random()) / KILLS
        while signalled(tmp_path / "data", files, seconds * share, signal.SIGKILL)[0] != -signal.SIGKILL:
            shutil.rmtree(tmp_path / "data")  # The run had ended first, which would prove nothing.
            share *= 0.8
        bikeseg(tmp_path / "data", "run", "gira", files)
        assert contents(network_in(tmp_path / "data"), tables=None) == expected
        shutil.rmtree(tmp_path / "data")


@pytest.mark.slow
def test_a_disk_that_fills_up_and_then_three_runs_at_once(tmp_path, clean):
    files, _, expected = clean
    bikeseg(tmp_path, "add", "gira")
    city = network_in(tmp_path)
    city.value("SELECT 1")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    errors = bikeseg(tmp_path, "run", "gira", files, fails=True, preexec_fn=small_disk)[1]
    assert errors.splitlines()[-1].startswith("Error: ")
    assert city.value("SELECT count(*) FROM source_files WHERE state = 'refused' AND member = ''") == 0

    runs = [start(tmp_path, "run", "gira", files, *more) for more in ([], [], ["--from", "2020-01-01"])]
    assert [(run.communicate(timeout=400), run.returncode)[1] for run in runs] == [0, 0, 0]
    # It says whether the run that came last had its own settings.
    assert contents(city, tables=None) | {"segmentation": ANY} == expected

    with duckdb.connect(city.folder / "published" / "results.duckdb", read_only=True) as notebook:
        city.run(segments={"k": 2})
        assert notebook.execute("SELECT count(*) FROM segments").fetchone()[0] > 2
    assert city.value("SELECT count(*) FROM segments") == 2
