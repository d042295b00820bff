"""Works out all that differences of the published figures tell, and looks up whom each result describes."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from bikeseg_pipeline.analysis.riders.month import segment_month
from bikeseg_pipeline.analysis.riders.naming import describe_segments
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.analysis.riders.profiles import profile_segments, published
from bikeseg_pipeline.analysis.riders.suppression import safe_flows

ATTRIBUTES = ["tariff", "user_type", "ticket"]


def lopsided_month(random):
    """Trips in which a few habits are common and many rare, and the product list."""
    products = pd.DataFrame({"ticket_id": list("abcdefg")})
    for attribute in ATTRIBUTES[:2]:
        products[attribute] = [*random.choice([f"{attribute} {n}" for n in range(3)], 6), None]
    riders = random.integers(40, 160)
    trips = pd.DataFrame({"rider": np.repeat(np.arange(riders), random.integers(5, 9, riders))})
    hours = random.permutation([8, 9, 32, 41, 65, 90, 130, 155])
    for column, values in {"hour": hours, "zone": list("uvwxyz"), "ticket_number": range(7)}.items():
        chances = random.dirichlet(np.full(len(values), random.choice([0.15, 0.6])))
        habit = random.choice(values, riders, p=chances)[trips["rider"]]
        strays = random.random(len(trips)) < random.choice([0, 0.01, 0.3])
        trips[column] = np.where(strays, random.choice(values, len(trips)), habit)
    described = products.assign(ticket=products["ticket_id"].where(products["tariff"].isna()))
    return trips.join(described, on="ticket_number"), products


def smallest_group(figures, owners):
    """The fewest riders behind any linear combination of the figures, each given as weights of the same items.

    Items with equal weights cannot be told apart. A combination that describes few riders is zero on all other
    kinds of item, so it exists if leaving out those few lowers the rank.
    """
    kinds, kind_of = np.unique(np.array(figures, float).T, axis=0, return_inverse=True)
    riders = [set(owners[kind_of == kind]) for kind in range(len(kinds))]
    rare, rank = [k for k in range(len(kinds)) if len(riders[k]) < 10], np.linalg.matrix_rank(kinds)
    sizes = [
        len(set().union(*(riders[k] for k in few)))
        for size in (1, 2, 3)
        for few in combinations(rare, size)
        if np.linalg.matrix_rank(np.vstack([np.delete(kinds, few, axis=0), 0 * kinds[:1]])) < rank
    ]
    return min(sizes, default=10)


def leaks(month, trips):
    for segment in month.segments.itertuples():
        own = trips[month.segment_ids[trips["rider"]] == segment.segment_id]
        owners, everyone = own["rider"].to_numpy(), own["rider"].unique()
        for name, is_in in {
            "hours": lambda cell, own: own["hour"] == 24 * (cell.weekday - 1) + cell.hour,
            "zones": lambda cell, own: own["zone"] == cell.zone,
            "tickets": lambda cell, own: own[cell.attribute] == cell.value,
        }.items():
            cells = list(getattr(month, name).query(f"segment_id == {segment.segment_id}").itertuples())
            figures, headcounts = [np.ones(len(own)), *(is_in(cell, own) for cell in cells)], []
            for cell, inside in zip(cells, figures[1:], strict=True):
                assert cell.trips == inside.sum()
                if pd.notna(cell.riders):
                    headcounts.append(np.isin(everyone, owners[inside]))
                    assert cell.riders == headcounts[-1].sum()
            if name == "hours" and (pd.notna(segment.weekend_share) or "weekends" in segment.description):
                figures.append(own["hour"] >= 120)
            if smallest_group(figures, owners) < 10:
                yield f"trips by {name}"
            differences = [1 - sum(headcounts), *(~counted for counted in headcounts), *headcounts]
            if headcounts and any(0 < np.count_nonzero(weights) < 10 for weights in differences):
                yield f"riders by {name}"
            if name == "tickets" and smallest_group([np.ones(len(everyone)), *headcounts], everyone) < 10:
                yield "riders by overlapping tickets"
        open_cells = pd.concat([month.zones.rename(columns={"zone": "value"}), month.tickets])
        open_labels = set(open_cells.query(f"segment_id == {segment.segment_id}")["value"])
        words = f"{segment.description}; {segment.top_zones}; {segment.ticket_mix}"
        if set(re.findall(r"((?:\w+ \d)|\b[a-z])(?: tickets)? \(\d+%\)", words)) - open_labels:
            yield "a withheld share in words"


@pytest.mark.parametrize("seed", range(30))
def test_no_difference_describes_a_small_group(counts_of, seed):
    trips, products = lopsided_month(np.random.default_rng(seed))
    counts = counts_of(trips["rider"], trips["hour"], trips["zone"], trips["ticket_number"], products)
    options = RiderOptions(algorithm="kmeans", max_groups=2, max_segments_per_group=2)
    month = segment_month(counts, 28, options)
    assert not list(leaks(month, trips))
    sizes = month.segments["riders"].tolist()
    unions = {sum(some) for n in range(len(sizes)) for some in combinations(sizes, n + 1)}
    assert set(month.candidates["riders"]) <= unions


@pytest.mark.parametrize("seed", range(15))
def test_no_withheld_flow_can_be_shown_to_be_small(seed):
    """An audit by linear programming. The last row and column are the riders who came and went."""
    random = np.random.default_rng(seed)
    true = random.choice([0, 0, 1, 4, 12, 30], (4, 4)) + np.diag([40, 40, 40, 0])
    true[3], true[:, 3] = true[3] * (seed % 2), true[:, 3] * (seed % 3 > 0)
    source, target = np.nonzero(true[:3, :3])
    sizes = {"from_riders": true.sum(axis=1)[source], "to_riders": true.sum(axis=0)[target]}
    flows = pd.DataFrame(
        {"month": 1, "from_segment_id": source, "to_segment_id": target, "riders": true[source, target]}
        | sizes
    )
    shown = safe_flows(flows, 10)
    assert (shown["riders"] >= 10).all()
    with_churn = flows.assign(from_riders=flows["from_riders"] + 10, to_riders=flows["to_riders"] + 10)
    assert len(safe_flows(with_churn, 10)) == (flows["riders"] >= 10).sum()

    margins = np.vstack([np.kron(np.eye(4), np.ones(4))[:3], np.kron(np.ones(4), np.eye(4))[:3]])
    known = np.vstack([margins, np.eye(16)[[15, *(4 * shown["from_segment_id"] + shown["to_segment_id"])]]])
    true[3, 3] = 0
    for cell in np.eye(16):
        most = -linprog(-cell, A_eq=known, b_eq=known @ true.ravel()).fun
        assert not 0.5 < most < 9.5


def one_segment(counts):
    labels = np.zeros(len(counts), int)
    profiles = profile_segments(counts, labels, 10)
    return describe_segments(counts, labels, profiles, 28).iloc[0], published(profiles.tickets)


def test_a_rare_ticket_hides_behind_the_smallest_other(riders_with):
    habits = [(riders, [8], ["a"], ticket) for riders, ticket in [(50, "pass"), (20, "day"), (1, "staff")]]
    segment, tickets = one_segment(riders_with(*habits))
    assert tickets[["value", "riders", "trips"]].to_numpy().tolist() == [["pass", 50, 1000]]
    assert segment["ticket_mix"] == "pass (70%); day"


def test_trips_without_a_ticket_are_a_group_too(riders_with):
    counts = riders_with((50, [8], ["a"], "pass"), (1, [130], ["a"], "void"))
    segment, tickets = one_segment(
        replace(counts, tickets=counts.tickets[:, :1], products=counts.products[:1])
    )
    assert tickets.empty
    assert np.isnan(segment["weekend_share"])
    assert segment["description"] == (
        "51 riders make 5.0 trips a week each, peaking at 08:00, most often from zone a (100%), chiefly on pass tickets."
    )
