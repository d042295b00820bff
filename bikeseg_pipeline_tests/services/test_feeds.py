from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from filelock import FileLock

from bikeseg_pipeline.defs.network import build_definitions
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.preparation.feeds.polling import Poll, try_feed
from bikeseg_pipeline.preparation.services.client import ServiceError
from bikeseg_pipeline.project import Project, checked_network
from bikeseg_pipeline.settings.services import FeedOptions

START = datetime(2024, 5, 6, 8, tzinfo=UTC)


class Gbfs:
    def __init__(self, server, version="2.3"):
        self.url, self.version, self.now, self.bikes = server.url, version, START, {"a": 3}
        server.answer, self.more = self, {}

    def __call__(self, request):
        is_new, name = self.version >= "3", request.path.strip("/").removesuffix(".json")
        feeds = [
            {"name": n, "url": f"{self.url}/{n}.json"}
            for n in ("station_information", "station_status", "vehicle_types")
        ]
        count, flag = (
            "num_vehicles_available" if is_new else "num_bikes_available",
            1 if self.version < "2" else True,
        )
        title = [{"text": "Quay", "language": "en"}] if is_new else "Quay"
        data = {
            "gbfs": {"feeds": feeds} if is_new else {"nb": {"feeds": feeds}},
            "station_information": {
                "stations": [{"station_id": "a", "name": title, "lat": 59.9, "lon": 10.7, "capacity": 9}]
            },
            "vehicle_types": {"vehicle_types": [{"vehicle_type_id": "7", "form_factor": "scooter"}]},
            "station_status": {
                "stations": [
                    {"station_id": station, count: bikes, "is_renting": flag, "last_reported": 86400}
                    | self.more
                    for station, bikes in self.bikes.items()
                ]
            },
        }[name]
        updated = self.now and (self.now.isoformat() if is_new else int(self.now.timestamp()))
        return {"last_updated": updated, "ttl": 3600, "data": data}


def poll_at(city, minutes):
    return Poll(city.folder, city.as_run().settings, START + timedelta(minutes=minutes))


def names(poll):
    return [path.name.split("-")[0] for path in poll.run().written]


def readings(city):
    city.clean()
    return city.rows(
        "SELECT time, name, bikes, fill FROM status JOIN stations USING (station_id) ORDER BY time"
    )


@pytest.mark.parametrize(("version", "path"), [("1.0", "gbfs"), ("2.3", "station_status"), ("3.0", "gbfs")])
def test_gbfs_polls_become_readings(city, server, version, path):
    feed = Gbfs(server, version)
    city.add(feed={"url": f"{server.url}/{path}.json"})
    poll_at(city, 0).run()
    feed.now, feed.bikes = START + timedelta(minutes=5), {"a": 9}
    poll_at(city, 6).run()
    assert readings(city) == [(START, "Quay", 3, pytest.approx(1 / 3)), (feed.now, "Quay", 9, 1)]


def test_the_polls_between_two_updates_share_a_file(city, server):
    feed = Gbfs(server)
    city.add(feed={"url": f"{server.url}/gbfs.json"})
    for number in range(9):
        feed.now, feed.bikes = START + timedelta(minutes=10 * number), {"a": number}
        poll_at(city, 10 * number).run()
        if number in (0, 2, 4):
            readings(city)
    assert [row[2] for row in readings(city)] == list(range(9))
    assert len(list(city.folder.rglob("station_status*"))) == 4
    assert city.value("SELECT count(*) FROM rejected_rows") == 0
    assert not city.failed_checks()


@pytest.mark.parametrize(
    ("feeds_minutes", "times"), [((0, 0), (0, 6)), ((120, 125), (1, 6)), ((0, 5), (0, 5))]
)
def test_a_stuck_or_future_last_updated_gives_way_to_the_polls_time(city, server, feeds_minutes, times):
    feed = Gbfs(server)
    city.add(feed={"url": f"{server.url}/gbfs.json"})
    for written, polled in zip(feeds_minutes, (1, 6), strict=True):
        feed.now, feed.bikes = START + timedelta(minutes=written), {"a": polled}
        poll_at(city, polled).run()
    assert [row[0] for row in readings(city)] == [START + timedelta(minutes=minutes) for minutes in times]


def test_a_frozen_feed_is_warned_of(city, server):
    Gbfs(server)
    city.add(feed={"url": f"{server.url}/gbfs.json"})
    warnings = [poll_at(city, minutes).run().warnings for minutes in (0, 60, 180)]
    assert warnings == [[], [], ["The feed was last updated 3 hours ago."]]


def test_headers_and_the_key_go_to_the_feeds_own_host_only(city, server, new_server):
    feed, other = Gbfs(server), new_server()
    other.answer = feed
    city.add(feed={"url": f"{server.url}/gbfs.json?key=a%26b", "headers": ["Authorization: Bearer a:b"]})
    poll_at(city, 0).run()
    feed.url, feed.bikes["b"] = other.url, 1
    assert try_feed(city.as_run().settings.feed) == "The feed has 2 stations."
    seen = [
        (r.handler.path.partition("?")[2], r.handler.headers["Authorization"])
        for r in server.requests + other.requests
    ]
    assert seen == [("key=a%26b", "Bearer a:b")] * 4 + [("", None)]
    with pytest.raises(BikesegError, match="Name: value") as raised:
        checked_network({"timezone": "UTC", "feed": {"headers": ["s3cret"]}}, "")
    assert "s3cret" not in str(raised.value) + repr(FeedOptions(headers=["Key: s3cret"]))


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (lambda request: request.reply(b"", 404), "404 Not Found"),
        (
            lambda request: {"data": {"datasets": [{"system_id": "a", "versions": []}]}},
            "address of gbfs.json",
        ),
        (lambda request: {"data": {"feeds": [{"name": "vehicle_status", "url": "/v"}]}}, "dockless"),
    ],
)
def test_trying_a_wrong_address_says_what_is_wrong(server, answer, advice):
    server.answer = answer
    assert advice in try_feed(FeedOptions(url=f"{server.url}/gbfs.json"))


def test_the_station_list_is_fetched_daily_and_for_a_new_station(city, server):
    feed = Gbfs(server)
    city.add(feed={"url": f"{server.url}/gbfs.json"})
    assert names(poll_at(city, 0)) == ["station_status", "station_information"]
    assert names(poll_at(city, 5)) == []
    feed.bikes["never listed"] = 1
    assert names(poll_at(city, 10)) == ["station_status", "station_information"]
    feed.bikes["a"] = 0
    assert names(poll_at(city, 15)) == ["station_status"]
    assert names(poll_at(city, 24 * 60 + 15)) == ["station_information"]


@pytest.mark.parametrize("path", ["gbfs", "station_status"])
def test_vehicle_types_are_saved_once_the_status_uses_them(city, server, path):
    feed = Gbfs(server)
    city.add(feed={"url": f"{server.url}/{path}.json"})
    assert "vehicle_types" not in names(poll_at(city, 0))
    feed.more = {"vehicle_types_available": [{"vehicle_type_id": "7", "count": 3}]}
    assert names(poll_at(city, 5)) == ["station_status", "vehicle_types"]
    assert names(poll_at(city, 10)) == []
    assert [row[2] for row in readings(city)] == [3, 0]


def test_an_undated_status_gets_the_polls_time_and_survives_a_missing_list(city, server):
    feed = Gbfs(server)
    feed.now = None
    server.answer = lambda request: (
        request.reply(b"", 404) if "information" in request.path else feed(request)
    )
    city.add(feed={"url": f"{server.url}/gbfs.json"})
    assert "404" in poll_at(city, 0).run().warnings[0]
    assert [row[0] for row in readings(city)] == [START]


@pytest.mark.parametrize(
    "body",
    [
        b"404 Not Found",
        [],
        {"data": {"en": {"feeds": []}}},
        {"data": {"stations": [{"station_id": "a", "lat": 1}]}},
    ],
)
def test_a_reply_without_readings_is_not_saved(city, server, body):
    server.answer = lambda request: body
    with pytest.raises(ServiceError):
        poll_at(city.add(feed={"url": f"{server.url}/gbfs.json"}), 0).run()
    assert not list(city.folder.rglob("*.gz"))


def test_jcdecaux_readings_have_the_polls_time(city, server, monkeypatch):
    stands = {"availabilities": {"bikes": 5, "stands": 15}, "capacity": 20}
    server.answer = lambda request: [
        {"number": 7, "name": "Quay", "status": "OPEN", "totalStands": stands,
         "lastUpdate": None if len(server.requests) > 1 else "2020-01-01T00:00:00Z"}
    ]  # fmt: skip
    city.add(feed={"jcdecaux_contract": "lyon", "jcdecaux_url": f"{server.url}/stations"})
    with pytest.raises(ServiceError, match="BIKESEG_JCDECAUX_KEY"):
        poll_at(city, 0).run()
    monkeypatch.setenv("BIKESEG_JCDECAUX_KEY", "s3cret")
    times = [poll_at(city, minutes).run().now for minutes in (0, 5)]
    assert server.requests[0].query == {"contract": "lyon", "apiKey": "s3cret"}
    assert readings(city) == [(time, "Quay", 5, 0.25) for time in times]


def test_the_job_polls_beside_a_run_and_keeps_the_address_to_itself(tmp_path, server, monkeypatch):
    feed = Gbfs(server)
    project = Project(tmp_path)
    project.add("oslo", timezone="Europe/Oslo", feed={"every_minutes": 2})
    project.add("oslo", feed={"url": f"{server.url}/gbfs.json?token=s3cret"})
    definitions = build_definitions(project, ["oslo"])
    job, schedule = definitions.resolve_job_def("oslo_poll"), definitions.resolve_schedule_def("oslo_feed")
    assert (schedule.cron_schedule, schedule.default_status.value) == ("*/2 * * * *", "RUNNING")
    with FileLock(tmp_path / "oslo/run.lock"), FileLock(tmp_path / "oslo/warehouse.lock"):
        assert job.execute_in_process().success
    assert len(list(tmp_path.glob("oslo/inbox/feed/*/*"))) == 2

    server.answer = lambda request: request.reply(request.handler.path.encode(), 403)
    instance = dg.DagsterInstance.ephemeral()
    failed = job.execute_in_process(instance=instance, raise_on_error=False)
    logged = repr(instance.all_logs(failed.run_id))
    assert "403 Forbidden" in logged
    assert "s3cret" not in logged + repr(project.network("oslo")) + project.network("oslo").model_dump_json()

    with dg.instance_for_test() as instance:
        assert schedule.evaluate_tick(dg.build_schedule_context(instance)).run_requests, "to try once more"
    server.answer = feed
    for feed.now in (datetime.now(UTC) - timedelta(seconds=9), datetime.now(UTC)):  # Well within the ttl.
        assert "Saved in station_status" in schedule.evaluate_tick(dg.build_schedule_context()).skip_message
    monkeypatch.setenv("BIKESEG_OFFLINE", "1")
    assert "BIKESEG_OFFLINE" in schedule.evaluate_tick(dg.build_schedule_context()).skip_message
