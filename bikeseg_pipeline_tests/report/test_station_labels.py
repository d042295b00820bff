import random

import pytest

from bikeseg_pipeline.preparation.stations.labels import station_labels

UUID = "0a8d57e4-f30f-4aa8-8409-4712e9869de0"


@pytest.mark.parametrize(
    ("station_id", "name", "label"),
    [
        ("407", "Saldanha", "Saldanha (407)"),
        ("407", "407 - Saldanha", "407 - Saldanha"),
        ("7", "7 Ave & Elm St", "7 Ave & Elm St (7)"),
        ("40", "407 - Saldanha", "407 - Saldanha (40)"),
        ("3725", "3725", "Station 3725"),
        ("51", None, "Station 51"),
        ("51", "12", "Station 12 (51)"),
        ("51@2024-05-01", "Quay", "Quay (51@2024-05-01)"),
        (UUID, "Quay", "Quay"),
        (UUID, None, "Station 0a8d57e4"),
    ],
)
def test_a_label_has_the_id_that_people_use_once(station_id, name, label):
    assert station_labels({station_id: name}) == {station_id: label}


def test_no_two_stations_share_a_label():
    assert station_labels({UUID: "Quay", "b" + UUID: "Quay"})[UUID] == "Quay (0a8d57e4)"
    draw = random.Random(0)
    for _ in range(200):
        ids = {draw.choice(["", UUID, UUID[::-1]]) + str(draw.randrange(5)) for _ in range(8)}
        names = {each: draw.choice([None, "", "1", "Quay", "QUAY", "Quay (1)", "Station 1"]) for each in ids}
        assert len(set(station_labels(names).values())) == len(ids)
