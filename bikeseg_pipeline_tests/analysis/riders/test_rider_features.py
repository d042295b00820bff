import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.analysis.riders.features import FeatureSpace, habits, time_features
from bikeseg_pipeline.analysis.riders.month import filter_riders
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.analysis.riders.zones import station_zones

TUESDAY, SATURDAY = 24, 120


def test_habits_by_hand(counts_of):
    hours = [8, TUESDAY + 8, TUESDAY + 8, 17, SATURDAY + 11, 9, SATURDAY + 23]
    found = habits(counts_of([0, 0, 0, 0, 0, 1, 2], hours))
    assert found.trips.tolist() == [[4, 1], [1, 0], [0, 1]]
    assert found.peak_hours.tolist() == [[8, 17, 11], [9, -1, -1], [-1, -1, 23]]
    assert found.flexibility.tolist() == [[0.75, 1], [1, 0], [0, 1]]


def test_midnight_is_no_border(counts_of):
    points = time_features(counts_of([0, 1, 2, 3], [23, TUESDAY, 11, 12])).toarray()
    assert np.linalg.norm(points[0] - points[1]) == pytest.approx(np.linalg.norm(points[2] - points[3]))


@pytest.mark.parametrize("weight", [10, 50, 85])
def test_a_weight_is_the_share_it_claims(demo_month, weight):
    counts = demo_month[0][np.flatnonzero(demo_month[0].trips)]
    space = FeatureSpace(counts, {"time": weight, "zones": 100 - weight})
    variances, words = space.points(counts).toarray().var(axis=0), space.words(counts).sum(axis=0)
    zones = len(counts.zone_names)
    assert variances[:-zones].sum() == pytest.approx(weight / 100)
    assert variances[-zones:].sum() == pytest.approx(1 - weight / 100)
    assert words[:-zones].sum() == pytest.approx(counts.trips.sum() * weight / 100)


def test_missing_and_constant_blocks_hand_on_their_weight(counts_of):
    weights = {"time": 60, "zones": 20, "tickets": 20}
    no_tickets = counts_of([0, 1], [8, 9], ["a", "b"])
    assert FeatureSpace(no_tickets, weights).weights == {"time": 0.75, "zones": 0.25}
    only_time = counts_of([0, 1], [8, 9], ticket=["member", "member"])
    assert FeatureSpace(only_time, weights).weights == {"time": 1}
    assert FeatureSpace(only_time, {"time": 0, "zones": 100}).weights == {"time": 1}


PRODUCTS = pd.DataFrame(
    {
        "ticket_id": ["1", "2", "3", "casual"],
        "service_brand": ["Subway", "commuter rail", "Commuter Rail", None],
        "tariff": ["Monthly", "Monthly", "Monthly", None],
        "fare_zone": [None, "5", "1a", None],
    }
)


def test_an_unlisted_ticket_stands_for_itself(counts_of):
    matrix, labels = counts_of([0, 0, 0], [8] * 3, ticket=[0, 2, 3], products=PRODUCTS).by_ticket_attribute()
    assert {label: n for label, n in zip(labels, matrix.toarray()[0], strict=True) if n} == {
        ("service_brand", "Subway"): 1,
        ("service_brand", "Commuter Rail"): 1,
        ("tariff", "Monthly"): 2,
        ("ticket", "casual"): 1,
    }


def test_both_filters(counts_of):
    tickets = [[0] * 5, [0] * 4, [0] * 6 + [1], [2] * 5, [3] * 5]
    riders = np.repeat(range(5), list(map(len, tickets)))
    counts = counts_of(riders, [8] * len(riders), ticket=np.concatenate(tickets), products=PRODUCTS)

    def left_out(**options):
        return [np.flatnonzero(flags).tolist() for flags in filter_riders(counts, RiderOptions(**options))]

    assert left_out() == [[2], [1]]
    assert left_out(kept_fare_zones=[], min_trips=4) == [[2, 3], []]
    assert left_out(excluded_products=["Casual"], min_trips=6) == [[4], [0, 1, 3]]


def stations(*rows):
    return pd.DataFrame(rows, columns=["station_id", "name", "lat", "lon", "zone"])


def test_zones_are_given_or_cells_or_unknown():
    listed = stations(
        ("1", "Given", 0.001, 0.001, "02139"),
        ("2", "Corner", 0.001, 0.001, None),
        ("3", "Middle", 0.004, 0.004, None),
        ("4", None, 0.05, 0.05, None),
        ("5", "Lost", None, None, None),
    )
    assert station_zones(listed, 1).tolist() == ["02139", "near Middle", "near Middle", "near 4", "unknown"]


def test_namesakes_in_two_cells_are_two_zones():
    assert station_zones(stations(("1", "Park", 1, 1, None), ("2", "Park", 2, 2, None)), 1).nunique() == 2


def test_without_any_position_each_station_is_a_zone():
    bare = stations(("1", "Park", None, None, None), ("2", None, None, None, None))
    assert station_zones(bare, 1).tolist() == ["Park", "2"]
