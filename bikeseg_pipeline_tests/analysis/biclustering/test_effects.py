"""Station effects, day effects and shifts: each recovers a planted truth that the plain model misses."""

import itertools

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from bikeseg_pipeline.analysis import FunctionalBiclustering

HOURS = np.arange(24.0)
NOISE = 0.02
DELTA = 3 * NOISE**2
EFFECTS = ["none", "constant", "curve"]
both_searches = pytest.mark.parametrize("search", ["largest_first", "paper"])


def peaks(hours):
    return np.exp(-(((hours - 8) / 2) ** 2)) - np.exp(-(((hours - 16) / 2.5) ** 2))


def planted(station_effect="none", day_effect="none", max_shift=0, seed=0):
    """Stations 5 to 29 follow the model on days 2 to 9. All other curves are noise."""
    random = np.random.default_rng(seed)

    def effects(kind, lines):
        drawn = random.normal(0, 0.15, (lines, 24 if kind == "curve" else 1)) * (kind != "none")
        return np.broadcast_to(drawn - drawn.mean(axis=0), (lines, 24))

    stations, days = effects(station_effect, 25), effects(day_effect, 8)
    shifts = random.integers(-2 * max_shift, 2 * max_shift + 1, (25, 8)) / 2
    curves = random.normal(0, 0.7, (40, 12, 24))
    block = peaks(HOURS - shifts[:, :, None]) + stations[:, None] + days
    curves[5:30, 2:10] = block + random.normal(0, NOISE, block.shape)
    curves[7, 3] = curves[20, 4:6] = np.nan
    return curves, stations, days, shifts


def first_bicluster(model):
    return [list(indices) for indices in model.get_indices(0)]


@both_searches
@pytest.mark.parametrize(
    "options",
    [
        *({"station_effect": s, "day_effect": d} for s, d in [*itertools.product(EFFECTS, EFFECTS)][1:]),
        {"max_shift": 2},
        {"max_shift": 1, "station_effect": "constant", "day_effect": "constant"},
    ],
    ids=str,
)
def test_an_option_recovers_what_the_plain_model_misses(options, search):
    curves, stations, days, shifts = planted(**options)
    model = FunctionalBiclustering(DELTA, search, **options).fit(curves)
    assert first_bicluster(model) == [list(range(5, 30)), list(range(2, 10))]
    assert model.templates_[0] == pytest.approx(peaks(HOURS), abs=0.06)
    for found, truth in ((model.station_effects_, stations), (model.day_effects_, days)):
        assert (found[0] if found else 0 * truth) == pytest.approx(truth, abs=0.05)
    is_member = model.labels_[5:30, 2:10] == 1
    assert model.shifts_[5:30, 2:10][is_member] == pytest.approx(shifts[is_member])
    assert (FunctionalBiclustering(DELTA, search).fit(curves).labels_ == 1).sum() < 0.6 * is_member.sum()


def test_shapes_are_told_apart_under_levels_that_differ_more_with_delta_from_the_sweep():
    random = np.random.default_rng(0)
    truth = 2 * (np.arange(30) % 3)[:, None] + (np.arange(14) % 7 >= 5)
    curves = 0.3 * random.random((6, 24))[truth] + random.random((30, 1, 1))
    curves += random.normal(0, NOISE, curves.shape)
    plain, levelled = (FunctionalBiclustering(None, station_effect=e).fit(curves) for e in EFFECTS[:2])
    assert adjusted_rand_score(truth.ravel(), levelled.labels_.ravel()) > 0.8
    assert adjusted_rand_score(truth.ravel(), plain.labels_.ravel()) < 0.3


def test_the_shifts_agree_with_the_registration_of_scikit_fda():
    from skfda import FDataGrid
    from skfda.preprocessing.registration import LeastSquaresShiftRegistration

    curves = peaks(HOURS - np.random.default_rng(0).uniform(-1.2, 1.2, (8, 5, 1)))
    model = FunctionalBiclustering(0.01, max_shift=2).fit(curves)
    registration = LeastSquaresShiftRegistration(max_iter=20, extrapolation="bounds")
    registration.fit_transform(FDataGrid(curves.reshape(-1, 24), HOURS))
    differences = model.shifts_.ravel() - registration.deltas_
    assert (model.labels_ == 1).all()
    assert np.ptp(differences) < 0.7  # Ours are in half steps, and the template's own time is arbitrary.


def test_no_shift_exceeds_its_bound():
    curves = np.stack([np.tile(peaks(HOURS - late), (4, 1)) for late in (-3, -3, 3, 3)])
    assert FunctionalBiclustering(1e-4, max_shift=1).fit(curves).labels_.max() == 2


@both_searches
@pytest.mark.parametrize("seed", range(25))
def test_any_input_keeps_the_rules(search, seed):
    random = np.random.default_rng(seed)
    shape = (random.choice([1, 2, 9, 14]), random.choice([2, 3, 7]), random.choice([2, 5, 24]))
    curves = (random.random((*shape[:2], 1)) + 0.3 * random.random(shape)).round(random.choice([0, 1, 9]))
    is_unknown = random.random(shape[:2]) < random.choice([0, 0.1, 0.7])
    is_unknown[0, :2] = False
    curves[is_unknown] = np.nan
    model = FunctionalBiclustering(
        random.choice([0.002, 0.025, 0.25]),
        search,
        station_effect=random.choice(EFFECTS),
        day_effect=random.choice(EFFECTS),
        max_shift=random.choice([0, 1.5]),
    ).fit(curves)

    assert (model.rows_.T.astype(int) @ model.columns_ <= 1).all()
    assert np.abs(model.shifts_).max() <= model.max_shift
    times = np.arange(shape[2])
    for index, template in enumerate(model.templates_):
        residues = []
        for (row, station), (column, day) in itertools.product(*map(enumerate, model.get_indices(index))):
            if not is_unknown[station, day]:
                assert model.labels_[station, day] == index + 1
                rest = np.interp(times + model.shifts_[station, day], times, curves[station, day]) - template
                rest -= model.station_effects_[index][row] if model.station_effects_ else 0
                rest -= model.day_effects_[index][column] if model.day_effects_ else 0
                residues.append(np.mean(rest**2))
        assert len(residues) >= 2
        assert model.h_scores_[index] == pytest.approx(np.mean(residues), abs=1e-12)
        assert model.h_scores_[index] <= model.delta_


@pytest.mark.parametrize(
    "options",
    [
        {"station_effect": True},
        {"day_effect": "yes"},
        {"max_shift": -1},
        {"max_shift": np.nan},
        {"max_shift": 1e9},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        FunctionalBiclustering(**options).fit(np.ones((2, 2, 4)))
