"""What bikeseg says in words of each real network, worked out again from the rows behind it."""

import html
import re
import shutil
import textwrap
from collections import defaultdict

import duckdb
import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.cli.summary import findings
from bikeseg_pipeline.publishing.comparison import reading, writing
from bikeseg_pipeline.results.demand.sheet import make_sheet
from bikeseg_pipeline_tests.conftest import REAL_NETWORKS

WITH_BIKE_COUNTS = ["gira", "oslo", "bay_wheels"]
USUAL_SLOTS = "enriched_series SEMI JOIN (FROM day_types WHERE NOT is_unusual) USING (day)"
NETWORKS = [
    pytest.param(name, marks=[pytest.mark.slow] * (name in ("bay_wheels", "pittsburgh")))
    for name in REAL_NETWORKS
]


@pytest.fixture(params=NETWORKS)
def network(request, real_city):
    return real_city(request.param)


def figures(pattern, text):
    """The numbers that stand for each # of the pattern, which must occur in the text."""
    found = re.search(pattern.replace("#", r"([-+]?\d[\d,]*(?:\.\d+)?)"), text)
    assert found, f"{pattern!r} is not in {text[:400]!r}"
    return [float(number.replace(",", "")) for number in found.groups()]


def about(*values):
    """To two significant digits."""
    return pytest.approx(list(values), rel=0.05, abs=0.05)


def summary_of(city):
    with city.warehouse.reading() as session:
        return list(findings(session))


def text_in(city, element):
    page = (city.folder / "published" / "report.html").read_text(encoding="utf-8")
    markup = re.search(rf"<{element}[^>]*>(.*?)</{element.split()[0]}>", page[page.index("<main") :], re.S)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


@pytest.mark.parametrize("name", [*NETWORKS, "demo"])
def test_the_summary_fits_a_screen(name, real_city, demo):
    network = demo if name == "demo" else real_city(name)
    lines = [line for _, text in summary_of(network) for line in textwrap.wrap(text, 100 - 12)]
    assert len(lines) <= 24 - len(["Files", "Report", "is up to date"]), "\n".join(lines)


def test_the_summary(network):
    said = defaultdict(str)
    for label, text in summary_of(network):
        said[label] += f"{text}\n"
    read = network.value("SELECT sum(rows_read) FROM source_files")
    left_out = network.value("SELECT coalesce(sum(rows), 0) FROM rejected_rows")
    assert figures("# kept of #", said["Rows"]) == [read - left_out, read]
    ((stations, days, first, last),) = network.rows(
        "SELECT count(DISTINCT station_id), count(DISTINCT day), min(day), max(day) FROM station_series"
    )
    assert f"{stations} stations on {days} days, {first} to {last}" in said["Series"]
    members = "FROM station_segments JOIN segments USING (segment_id) SELECT segment_id, name, count(*) GROUP BY ALL"
    assert all("[{}] {} ({})".format(*segment) in said["Segments"] for segment in network.rows(members))

    share, pattern = network.rows(
        "SELECT 100 * count(*) / (SELECT count(*) FROM day_curves), name FROM bicluster_cells"
        " JOIN biclusters USING (bicluster_id) JOIN bicluster_patterns USING (pattern_id) GROUP BY name ORDER BY 1 DESC"
    )[0]
    assert f"({share:.0f} % of day curves): {pattern}\n" in said["Biclusters"]
    if flows := network.rows(
        "SELECT a.label, b.label, count(*) FROM trips SEMI JOIN analysis_days USING (day)"
        " JOIN stations AS a ON a.station_id = start_station_id JOIN stations AS b ON b.station_id = end_station_id"
        " WHERE a.label <> b.label GROUP BY 1, 2 QUALIFY count(*) = max(count(*)) OVER ()"
    ):
        assert any(
            "{} to {}, {:,} trips".format(*flow) in said["Flows"].replace("+ trips", " trips")
            for flow in flows
        )
    else:
        assert "need trips" in said["Flows"]
    for name, percent in re.findall(r"([^;\n]+) ([-+]\d+) %", said["Effects"]):
        days = network.query("FROM network_days")
        own = days[days.holiday == name.strip()]
        assert int(percent) == pytest.approx(100 * (own.activity.sum() / own.expected.sum() - 1), abs=2), name
    if riders := network.rows(
        "SELECT count(*), strftime(month, '%B %Y') FROM (SELECT date_trunc('month', day) AS month FROM trips"
        " WHERE rider_id NOT NULL GROUP BY month, rider_id HAVING count(*) >= 5) GROUP BY month ORDER BY month"
    ):
        assert "{:,} segmented in {}".format(*riders[-1]) in said["Riders"]
    assert "weather_is_known" not in said["Checks"]
    assert "freshness" not in said["Checks"]


@pytest.mark.parametrize("network", WITH_BIKE_COUNTS, indirect=True)
def test_lost_trips_in_the_summary_the_headline_and_the_lead(network):
    losses = network.query(
        "SELECT label, sum(lost_pickups) / days AS pickups, sum(lost_returns) / days AS returns"
        " FROM station_demand JOIN analysis_days USING (is_working_day) JOIN stations USING (station_id),"
        " (SELECT count(*) AS days FROM analysis_days) GROUP BY label, days"
    ).set_index("label")
    pickups, returns = losses.sum()
    said = " ".join(text for label, text in summary_of(network) if label == "Lost trips")
    total, low, high, *sides = figures(r"# a day \(# to #\): # find no bike and # no dock", said)
    assert low < total < high
    assert [total, *sides] == about(pickups + returns, pickups, returns)
    worst = re.search(r"most at (.*): \d", said)[1]
    assert losses.loc[worst].sum() == pytest.approx(losses.sum(axis=1).max(), rel=0.02)
    assert figures("About # trips a day are lost", text_in(network, "h1")) == about(total)
    lead = text_in(network, 'p class="lead"')
    assert figures("# riders find no bike and # no free dock.* between # and #", lead) == about(
        *sides, low, high
    )


@pytest.mark.parametrize("network", ["jersey_city", "pittsburgh", "edinburgh", "mibici"], indirect=True)
def test_the_headline_and_the_lead_of_trips_alone(network):
    trips = network.value(
        "SELECT count(start_station_id) / count(DISTINCT day) FROM trips SEMI JOIN analysis_days USING (day)"
    )
    assert figures("about # trips a day", text_in(network, "h1")) == about(trips)
    label, gain = network.rows(
        "SELECT label, sum(net_flow) / count(DISTINCT day) AS gain FROM enriched_series JOIN stations USING (station_id)"
        " SEMI JOIN analysis_days USING (day) WHERE is_working_day AND net_flow NOT NULL"
        " AND (hour BETWEEN 6 AND 9 OR hour BETWEEN 16 AND 19) GROUP BY label, hour < 12 ORDER BY abs(gain) DESC"
    )[0]
    swing = f"{re.escape(' '.join(label.split()))}, which {'gains' if gain > 0 else 'loses'} about # bike"
    assert figures(swing, text_in(network, 'p class="lead"')) == about(abs(gain))


def test_what_changed(network):
    said = text_in(network, 'section class="card" id="changes"')
    last = network.value("SELECT max(day) FROM analysis_days")
    weeks = f"FROM station_series WHERE day BETWEEN DATE '{last}' - 13 AND '{last}' GROUP BY day > DATE '{last}' - 7 ORDER BY min(day) DESC"
    tiles = {
        "Trips a day": "sum(departures) / 7",
        "Time empty": "100 * sum(minutes_empty) / sum(minutes_known)",
    }
    assert "takes 14 days" in said or any(tile in said for tile in tiles)
    for tile in filter(said.__contains__, tiles):
        after, before = (value for (value,) in network.rows(f"SELECT {tiles[tile]} {weeks}"))
        assert figures(rf"{tile} #\D* #", said) == about(after, before)
        assert not re.search(rf"{tile} [\d,. %]*{'▼' if after > before else '▲'}", said)
    only_receiving = network.rows(
        "SELECT label FROM station_series JOIN stations USING (station_id) GROUP BY label"
        " HAVING sum(departures) = 0 AND count(bikes) = 0"
    )
    assert not [label for (label,) in only_receiving if label in said], "a neighbour's station fell silent"


def typical_stocks(city):
    """By kind of day, each station's fill in 72 slots, or its running sum of flow."""
    profiles = city.query("FROM station_profiles").pivot(
        index=["day_kind", "station_id"], columns="minute_of_day", values="value"
    )
    if city.value("SELECT signal FROM segmentation") == "flow":
        return profiles.fillna(0).cumsum(axis=1) / 3
    return profiles.interpolate(axis=1, limit_direction="both")


def members_of(city):
    return city.query("FROM station_segments JOIN segments USING (segment_id)").set_index("station_id")


def test_a_segments_sentence(network):
    stocks = typical_stocks(network)
    is_flow = network.value("SELECT signal FROM segmentation") == "flow"
    for sentence, members in members_of(network).groupby("sentence"):
        habits = re.findall(r"on (working days|days off) ([^;]*)", sentence)
        assert len(habits) == 2, sentence
        for kind, habit in habits:
            stock = 100 * stocks.loc[kind.replace("days", "day")].reindex(members.index).mean().to_numpy()
            if "averages" in habit:
                assert figures("about # %", habit) == pytest.approx([stock.mean()], abs=1), sentence
            if "between" in habit:
                assert figures("# % and # %", habit) == pytest.approx([stock.min(), stock.max()], abs=1), (
                    sentence
                )
            moves = re.findall(
                r"(empties|fills|loses|gains)\D*(\d\d):(\d\d) to (\d\d):(\d\d)(?: \((\d+) % of its daily)?",
                habit,
            )
            assert moves or np.ptp(stock) < (5 if is_flow else 15), sentence
            for verb, *clock, share in moves:
                start, end = (3 * int(hour) + int(minute) // 20 for hour, minute in (clock[:2], clock[2:]))
                before = np.append(0 if is_flow else stock[-1], stock)  # At the start of each slot.
                change = before[end] - before[start] + (stock[-1] if is_flow and end <= start else 0)
                change *= -1 if verb in ("empties", "loses") else 1
                assert change == pytest.approx(int(share), abs=1) if is_flow else change >= 5, sentence


def test_a_segments_name(network):
    """Where the words have a plain meaning, four stations in five bear it out."""
    stocks, members = typical_stocks(network), members_of(network)
    is_flow = network.value("SELECT signal FROM segmentation") == "flow"
    working, swings = stocks.loc["working day"], stocks.max(axis=1) - stocks.min(axis=1)
    swing = swings.groupby("station_id").max()
    by_day = (
        working.loc[:, 600:940].mean(axis=1)
        - (working.loc[:, 240:340].mean(axis=1) + working.loc[:, 1320:].mean(axis=1)) / 2
    )
    plain = (
        network.query(
            "SELECT station_id, avg(fill) AS fill, 24 * avg((fill = 0)::INT) AS empty, 24 * avg((fill = 1)::INT) AS is_full,"
            f" 72 * avg(arrivals + departures) AS trips FROM {USUAL_SLOTS} SEMI JOIN station_segments USING (station_id) GROUP BY ALL"
        )
        .set_index("station_id")
        .astype(float)
    )
    fill, slack = plain.fill, 0.005
    notable, small, big, huge = (0.05, 0.15, 0.2, 0.35) if is_flow else (0.15, 0.3, 0.4, 0.6)
    meanings = {
        "Residential|Midday dip|Daytime outflow": by_day < 0,
        "Workplace|Midday rise|Daytime inflow": by_day > 0,
        "Leisure|Start of outings": swings.loc["day off"]
        > swings.loc["working day"].reindex_like(swings.loc["day off"]),
        "Night life": working.loc[:, 1260:].mean(axis=1) > working.loc[:, 780:1000].mean(axis=1),
        "Loses bikes|Net loss|losing bikes": working[1420] < 0,
        "Collects bikes|Net gain|gaining bikes": working[1420] > 0,
        "Steady|Balanced": swing < notable,
        "Small swings": swing < small,
        "mild swings": swing < big,
        "moderate swings": swing.between(big / 2, huge),
        "big swings": swing >= big,
        "huge swings": swing >= huge,
        "mostly empty": fill <= 0.2 + slack,
        "low stock": fill <= 1 / 3 + slack,
        "one-third full": fill.between(0.25 - slack, 0.42 + slack),
        "half full": fill.between(0.4 - slack, 0.6 + slack),
        "under half full": fill < 0.5 + slack,
        "medium stock": fill.between(1 / 3 - slack, 2 / 3 + slack),
        "well stocked": fill >= 0.5 - slack,
        "mostly full": fill >= 0.7 - slack,
        "often empty": plain["empty"] >= 2,
        "rarely empty": plain["empty"] < 0.5,
        "often full": plain.is_full >= 2,
        "busy": plain.trips > plain.trips.median(),
        "quiet": plain.trips < plain.trips.median(),
    }
    for name, own in members.groupby("generated_name"):
        for words in {*re.sub(r" \d+$", "", name).split(", ")} - {
            "Mixed use",
            "All stations",
            "early",
            "late",
        }:
            (is_true,) = (test for phrases, test in meanings.items() if words in phrases.split("|"))
            assert is_true.reindex(own.index, fill_value=False).mean() >= 0.8, name


def test_a_patterns_name_and_description(network):
    cells = network.query(
        "SELECT p.name, p.description, p.signal, curve, scale, is_working_day FROM day_curves JOIN bicluster_cells USING (station_id, day)"
        " JOIN biclusters USING (bicluster_id) JOIN bicluster_patterns AS p USING (pattern_id) JOIN analysis_days USING (day)"
    )
    for (name, description, signal), own in cells.groupby(["name", "description", "signal"]):
        curves = pd.DataFrame(np.ma.stack(own.curve).astype(float).filled(np.nan)).mul(
            own.scale.to_numpy(), axis=0
        )
        stocks = (
            curves.fillna(0).cumsum(axis=1)
            if signal == "flow"
            else 100 * curves.interpolate(axis=1, limit_direction="both")
        ).to_numpy()
        mean, days = stocks.mean(axis=0), stocks[:, 9:18]
        assert figures("# % of its curves", description) == pytest.approx(
            [100 * own.is_working_day.mean()], abs=0.51
        )
        for percent, hour in re.findall(r"(\d+) %(?: full)? at (\d\d):00", description):
            assert int(percent) == pytest.approx(mean[int(hour)], abs=1), description
        if "all day" in description:
            assert figures("# to # %", description) == pytest.approx([mean.min(), mean.max()], abs=1)
        gained = 0
        for verb, bikes, hour in re.findall(r"(gains|loses) ([\d.]+) bikes by (\d\d):00", description):
            now = np.append(0, mean)[int(hour)]
            assert float(bikes) * (1 if verb == "gains" else -1) == pytest.approx(
                now - gained, rel=0.05, abs=0.06
            ), description
            gained = now

        first, last = sorted((mean.argmin(), mean.argmax()))
        is_true = {
            "Low on bikes": stocks < 40,
            "Well stocked": stocks > 50,
            "Residential": days.min(axis=1) < np.minimum(stocks[:, 5], stocks[:, 23]),
            "Working": days.max(axis=1) > np.maximum(stocks[:, 5], stocks[:, 23]),
            "Draining": stocks[:, 23] < stocks[:, [0, 5]].max(axis=1),
            "Filling": stocks[:, 23] > stocks[:, [0, 5]].min(axis=1),
            r"\w+ drop": stocks[:, last] < stocks[:, first],
            r"\w+ rise": stocks[:, last] > stocks[:, first],
            "Around half": abs(stocks.mean(axis=1) - 50) <= 20,
            "Over half": stocks.mean(axis=1) >= 50,
            "Under half": stocks.mean(axis=1) <= 50,
        }
        assert all(test.mean() >= 0.75 for words, test in is_true.items() if re.match(words, name)), name


def test_kinds_of_days_and_unusual_ones(network):
    days = network.query("FROM day_types JOIN analysis_days USING (day)")
    for name, own in days[~days.is_unusual].groupby("day_type"):
        calendar = name.split(",")[0]
        is_true = {
            "Working day": own.is_working_day,
            "Day off": ~own.is_working_day,
            "Sunday or holiday": ~own.is_working_day,
        }
        if not calendar.startswith(("Like", "Other", "Any")):
            assert is_true.get(calendar, own.day.dt.day_name().isin(calendar.split(" or "))).mean() >= 0.8, (
                name
            )
    trips = dict(network.rows("SELECT day, count(*) FROM trips GROUP BY day"))
    days["trips"] = days.day.dt.date.map(trips)
    for day in days[days.reason.str.contains("% of the trips", na=False)].itertuples():
        peers = days[(days.is_working_day == day.is_working_day) & (days.day != day.day)]
        nearest = peers.loc[(peers.day - day.day).abs().nsmallest(20 if day.is_working_day else 10).index]
        assert figures("# %", day.reason) == pytest.approx(
            [100 * day.trips / nearest.trips.median()], abs=8
        ), day.day


def test_a_frozen_station_stands_still(network):
    if not (verdict := network.failed_checks().get("no_frozen_stations")):
        return
    label, days, first = re.match(
        r"(.*) has not changed for (\d+) days from (\S+)\.", verdict.complaint
    ).groups()
    readings = network.query(
        "FROM status JOIN stations USING (station_id) SELECT label, day, bikes, fill WHERE is_in_service"
    )
    own = readings[(readings.label == label) & readings.day.isin(pd.date_range(first, periods=int(days)))]
    assert (own.day.nunique(), own.bikes.fillna(own.fill).nunique()) == (int(days), 1), verdict.complaint


def test_riders_descriptions(real_city):
    segments = real_city("mibici").query(
        "SELECT name, description, count(DISTINCT rider_id) AS riders, count(*) / count(DISTINCT day) * 7 AS trips,"
        " histogram(hour(started_at)) AS hours FROM (SELECT *, date_trunc('month', day)::DATE AS month FROM trips)"
        " JOIN rider_segments USING (month, rider_id) JOIN (SELECT month, segment_id, name, description FROM rider_segment_profiles)"
        " USING (month, segment_id) GROUP BY ALL"
    )
    assert len(segments) >= 12
    for segment in segments.itertuples():
        a_week = segment.trips / segment.riders
        assert figures("# riders make # trips a week", segment.description) == pytest.approx(
            [segment.riders, a_week], abs=0.11
        )
        assert f"{max(segment.hours, key=segment.hours.get):02}:00" in segment.description
        assert a_week < 4 or "Occasional" not in segment.name
        assert a_week >= 10 or "Frequent" not in segment.name


@pytest.mark.parametrize("network", WITH_BIKE_COUNTS, indirect=True)
def test_the_sheet(network):
    sheet = make_sheet(network.as_run(), None, 100)
    latest = f"SELECT station_id, arg_max(bikes, time) FROM status WHERE time <= '{sheet.read_at.isoformat()}' GROUP BY ALL"
    bikes, moved = dict(network.rows(latest)), defaultdict(int)
    for stop in sheet.stops:
        assert stop.bikes_now == bikes[stop.station_id]
        assert 0 <= stop.bikes_after == stop.bikes_now + stop.bikes * (1 if stop.action == "leave" else -1)
        moved[stop.action] += stop.bikes
    saved = sum(stop.trips_saved for stop in sheet.stops)
    *counts, claimed = figures("# bikes in # stops saves about #", sheet.summary)
    assert (counts, [claimed]) == ([moved["take"], len(sheet.stops)], about(saved))
    assert moved["take"] == moved["leave"] <= 100


def test_a_comparison_of_the_periods_halves(network, tmp_path):
    days = [day for (day,) in network.rows("SELECT day FROM analysis_days ORDER BY day")]
    halves = {"a": days[: len(days) // 2], "b": days[len(days) // 2 :]}
    for name, own in halves.items():
        (folder := tmp_path / "published" / "analyses" / name).mkdir(parents=True)
        with duckdb.connect(shutil.copy(network.folder / "published" / "results.duckdb", folder)) as saved:
            for table in ("analysis_days", "station_series"):
                saved.execute(f"DELETE FROM {table} WHERE day NOT BETWEEN ? AND ?", [own[0], own[-1]])
    comparison = reading.compare(tmp_path, "a", "b")

    def in_each_half(value, where="true"):
        return [
            network.value(
                f"SELECT {value} FROM enriched_series SEMI JOIN analysis_days USING (day) WHERE day BETWEEN '{own[0]}' AND '{own[-1]}' AND {where}"
            )
            for own in halves.values()
        ]

    measures = {
        "trips a day": "sum(departures) / count(DISTINCT day)",
        "minutes a day that a station is empty": "1440 * sum(minutes_empty) / sum(minutes_known)",
        "minutes a day that a station is full": "1440 * sum(minutes_full) / sum(minutes_known)",
    }
    said = "\n".join(text for _, text in writing.network_lines(comparison))
    assert any(words in said for words in measures)
    for words in filter(said.__contains__, measures):
        assert figures(f"# to # {words}", said) == about(*in_each_half(measures[words]))
    for station in comparison.stations.dropna(subset="description").head(5).itertuples():
        *claimed, first, last = figures(r"from #(?: %)? to # .* #:00 to #:00", station.description)
        kind = "is_working_day" if "working" in station.description else "NOT is_working_day"
        value = next(
            (f"9 * avg({end})" for end in ("departures", "arrivals") if end in station.description),
            "100 * avg(fill)",
        )
        found = in_each_half(
            value, f"station_id = '{station.station_id}' AND {kind} AND hour >= {first} AND hour < {last}"
        )
        assert claimed == pytest.approx(found, abs=2 if "full" in station.description else 0.1), (
            station.description
        )
