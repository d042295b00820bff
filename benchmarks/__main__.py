"""Times bikeseg beside its peers and prints a table: `uv run python -m benchmarks [--quick] [AREA...]`."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

AREAS = (
    "dtw",
    "biclustering",
    "series",
    "growth",
    "updates",
    "riders",
    "demand",
    "live",
    "commands",
    "networks",
)
ON_REQUEST = ("year",)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS + ON_REQUEST))
parser.add_argument("--quick", action="store_true", help="small inputs, to see that it works")
arguments = parser.parse_args()
os.environ["BIKESEG_OFFLINE"] = "1"

print("| Work | bikeseg | Against | Its time | Ratio | Note |\n|---|--:|---|--:|--:|---|")
for area in arguments.areas or AREAS:
    # In a process of its own, as a command's peak memory would start from that of the areas before.
    with ProcessPoolExecutor(max_tasks_per_child=1) as process:
        timings = process.submit(import_module(f"benchmarks.{area}").run, arguments.quick).result()
    for timing in timings:
        against = "|"
        if timing.peer_seconds:
            against = f"{timing.peer_seconds:.3g} s | {timing.peer_seconds / timing.seconds:.3g}x"
        print(
            f"| {timing.work} | {timing.seconds:.3g} s | {timing.peer} | {against} | {timing.note} |",
            flush=True,
        )
