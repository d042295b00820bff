"""From files to rider segments, through every step."""

from datetime import date

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from bikeseg_pipeline.catalog import all_tables
from bikeseg_pipeline.demo import generate_city, write_fare_taps
from bikeseg_pipeline.results.riders.lifecycle_report import lifecycle_months

UP_TO_RIDERS = ["rider_segment_flows", "rider_lifecycle"]


def recovery(city, planted):
    found = city.query("FROM rider_segments")
    truth = pd.Series(planted.rider_types, planted.rider_ids)
    return adjusted_rand_score(truth[found["rider_id"]], found["segment_id"])


def test_the_demos_riders_are_recovered_under_the_same_ids_in_both_months(demo):
    assert demo.value("SELECT count(DISTINCT month) FROM rider_segments") == 2
    assert recovery(demo, generate_city()) > 0.9


def test_no_published_row_describes_fewer_than_ten_riders(demo):
    published = [t for t in all_tables() if t.is_published and t.name.startswith("rider_")]
    assert len(published) == 7
    for table in published:
        assert demo.value(f"SELECT min(riders) FROM {table.name}") >= 10


def test_fare_taps_that_match_no_list_are_counted_and_kept(city):
    planted = generate_city(riders=500, days=14, first_day=date(2024, 6, 1))
    write_fare_taps(planted, city.folder / "inbox")
    taps = pd.concat(pd.read_csv(path) for path in (city.folder / "inbox/taps").iterdir())
    city.run(up_to=UP_TO_RIDERS)

    unmatched = (taps["origin"] == 99999).sum(), (taps["tickettypeid"] == 99).sum()
    assert min(unmatched) > 0
    counted = city.rows("SELECT trips, unmatched_stop_trips, unmatched_product_trips FROM rider_months")
    assert counted == [(len(taps), *unmatched)]
    assert city.value("SELECT sum(weekday_trips + weekend_trips) FROM rider_features") == len(taps)
    assert "trips_match_lists" in city.failed_checks()
    assert recovery(city, planted) > 0.9


def test_mibici_has_four_lasting_segments_a_month_and_loses_light_riders(real_city):
    city = real_city("mibici")
    months = city.rows("SELECT count(DISTINCT name), min(riders) FROM rider_segment_profiles GROUP BY month")
    assert len(months) == 3
    assert all(names >= 4 and smallest >= 50 for names, smallest in months)
    staying = "sum(riders) FILTER (from_segment_id = to_segment_id) / sum(riders)"
    assert city.value(f"SELECT {staying} FROM rider_segment_flows") > 0.5
    with city.warehouse.reading() as session:
        february, _, april = lifecycle_months(session, 3)
    assert february["is_first"] and "may have ridden before" in february["note"]
    assert april["sentence"].startswith(
        "517 of the 2,808 riders of March (18\xa0%) did not ride in April 2016. Of those, 370 had made fewer than 5"
    )
