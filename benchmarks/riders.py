"""Rider segments: a big city's month of fare taps, LDA against scikit-learn's, and four methods on MiBici."""

import os
import tempfile
from datetime import date
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from unittest.mock import patch

import duckdb
import numpy as np
import pandas as pd
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks.harness import Timing, best_of, run_on_new_network
from bikeseg_pipeline.analysis import parallel
from bikeseg_pipeline.analysis.riders import pipelines
from bikeseg_pipeline.analysis.riders.clustering import Candidate, Topics, calinski_harabasz, cluster
from bikeseg_pipeline.analysis.riders.counts import RiderCounts
from bikeseg_pipeline.analysis.riders.features import FeatureSpace
from bikeseg_pipeline.analysis.riders.frames import counts_from_features
from bikeseg_pipeline.analysis.riders.month import segment_month
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.demo import generate_city, write_fare_taps
from bikeseg_pipeline.results.riders.months import sql
from bikeseg_pipeline.warehouse.session import Session

APRIL, DAYS = date(2024, 4, 1), 30


def run(quick: bool) -> list[Timing]:
    timings = [
        _month_of_taps(20_000 if quick else 640_000),
        _against_scikit_learn(4_000 if quick else 25_000),
    ]
    if folder := os.environ.get("BIKESEG_TEST_DATA"):
        timings += _four_methods(Path(folder, "riders"))
    return timings


def _month_of_taps(riders: int) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        truth = _write_month(Path(folder, "files"), riders)
        seconds, peak_gb = run_on_new_network(Path(folder), Path(folder, "files"), "Europe/Lisbon")
        with _warehouse(Path(folder)) as warehouse:
            taps = warehouse.sql("SELECT count(*) FROM trips").fetchall()[0][0]
            found = warehouse.sql("SELECT rider_id, segment_id FROM rider_segments").df()
    recovery = _checked_recovery(truth[found["rider_id"]], found["segment_id"])
    return Timing(
        f"Rider segments from CSV by `bikeseg run`, {taps:,} generated taps of {riders:,} riders",
        seconds,
        note=f"peak memory {peak_gb:.1f} GB; adjusted Rand index {recovery:.3f}",
    )


def _against_scikit_learn(riders: int) -> Timing:
    """The same pipeline on the same words, one thread each. Only the fitting of LDA differs."""
    with tempfile.TemporaryDirectory() as folder:
        truth = _write_month(Path(folder, "files"), riders)
        run_on_new_network(Path(folder), Path(folder, "files"), "Europe/Lisbon")
        [(rider_ids, counts, days)] = _stored_months(Path(folder))
    segment = partial(segment_month, counts, days, RiderOptions())
    with threadpool_limits(1), patch.object(parallel, "thread_count", lambda: 1):
        seconds, ours = best_of(2, segment)
        with patch.object(pipelines, "cluster", _cluster_by_scikit_learn):
            peer_seconds, theirs = best_of(1, segment)
    kinds = truth[rider_ids[ours.rows]]
    return Timing(
        f"Hierarchical LDA, {riders:,} generated riders",
        seconds,
        "scikit-learn's LDA on all riders for each k",
        peer_seconds,
        f"adjusted Rand index {_checked_recovery(kinds, ours.segment_ids):.3f}, "
        f"scikit-learn {adjusted_rand_score(kinds, theirs.segment_ids):.3f}",
    )


def _cluster_by_scikit_learn(
    counts: RiderCounts, weights: dict[str, float], algorithm: str, max_k: int, options: RiderOptions
) -> tuple[np.ndarray, list[Candidate]]:
    if algorithm != "lda":
        return cluster(counts, weights, algorithm, max_k, options)
    space = FeatureSpace(counts, weights)
    words, points = space.words(counts), space.points(counts)
    mixtures, candidates = {}, []
    for k in range(2, max_k + 1):
        model = LatentDirichletAllocation(k, random_state=options.seed)
        mixtures[k] = model.fit_transform(words)
        score = calinski_harabasz(points, mixtures[k].argmax(axis=1))
        candidates.append(Candidate(k, k, score, Topics(model.components_)))
    candidates.sort(key=lambda candidate: -np.nan_to_num(candidate.score))
    return mixtures[candidates[0].k], candidates


def _four_methods(files: Path) -> list[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        run_on_new_network(Path(folder), files, "America/Mexico_City")
        months = _stored_months(Path(folder))
    timings = []
    for pipeline, algorithm in product(["hierarchical", "flat"], ["lda", "kmeans"]):
        options = RiderOptions.model_validate({"pipeline": pipeline, "algorithm": algorithm})
        seconds, labels = best_of(2, partial(_segment_months, months, options))
        sizes = "; ".join(" / ".join(map(str, month.value_counts())) for month in labels)
        pairs = [earlier.align(later, join="inner") for earlier, later in pairwise(labels)]
        stability = ", ".join(
            f"{(a == b).mean():.0%} stay (adjusted Rand index {adjusted_rand_score(a, b):.2f})"
            for a, b in pairs
        )
        work = f"Rider segments ({pipeline}, {algorithm}), three months of MiBici"
        timings.append(Timing(work, seconds, note=f"sizes {sizes}; {stability}"))
    return timings


def _segment_months(
    months: list[tuple[pd.Index, RiderCounts, int]], options: RiderOptions
) -> list[pd.Series]:
    labels, known = [], None
    for rider_ids, counts, days in months:
        found = segment_month(counts, days, options, known)
        labels.append(pd.Series(found.segment_ids, rider_ids[found.rows]))
        known = found.signatures
    return labels


def _write_month(folder: Path, riders: int) -> pd.Series:
    """Write a month of taps, and return each rider's planted type."""
    city = generate_city(stations=2000, days=DAYS, riders=riders, first_day=APRIL)
    write_fare_taps(city, folder)
    return pd.Series(city.rider_types, city.rider_ids)


def _warehouse(folder: Path) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(folder / "data/city/warehouse.duckdb", read_only=True)


def _stored_months(folder: Path) -> list[tuple[pd.Index, RiderCounts, int]]:
    """Each month's riders, their counts, and its days with trips."""
    months = []
    with _warehouse(folder) as warehouse:
        products = warehouse.sql("FROM products").df()
        for month, days in warehouse.sql("SELECT month, days FROM rider_months ORDER BY month").fetchall():
            features = Session(warehouse).arrow(sql("month_counts", month=month))
            months.append(
                (pd.Index(features["rider_id"].to_pandas()), counts_from_features(features, products), days)
            )
    return months


def _checked_recovery(planted: pd.Series, found: pd.Series | np.ndarray) -> float:
    recovery = adjusted_rand_score(planted, found)
    if recovery < 0.8:
        raise RuntimeError(f"the planted riders were not recovered: adjusted Rand index {recovery:.2f}")
    return recovery
