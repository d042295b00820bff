"""The weather of the days that have data or weather files."""

from datetime import date

from bikeseg_pipeline.ingest.tables import RAW_WEATHER
from bikeseg_pipeline.preparation.cleaning.tables import DATA_DAYS
from bikeseg_pipeline.preparation.services.gaps import gaps_of
from bikeseg_pipeline.preparation.stations.tables import NETWORK_PLACE
from bikeseg_pipeline.preparation.weather.tables import PULLED_WEATHER, WEATHER
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import Query
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step


@step(
    makes=[WEATHER, PULLED_WEATHER],
    reads=[
        Input(RAW_WEATHER, days_reached=(-1, 0, 1)),  # A time near midnight also speaks of the other day.
        # Where the clock is not whole hours from UTC, a day's first hour begins on the day before.
        Input(
            DATA_DAYS, by_day=Query("SELECT unnest([day - 1, day]) AS day, day AS needed_by FROM data_days")
        ),
        NETWORK_PLACE,
    ],
    settings=["weather.source", "weather.layout"],
    also_depends_on=lambda run: run.settings.weather.url,
    partitioned_by="day",
    checks=[
        Check(
            "weather_is_known",
            WEATHER,
            "Every day with data has its weather, unless bikeseg is offline. Until then it is NULL.",
            "No weather for {gaps} days from {first}. {reason}.",
            gaps_of("gather_weather"),
        )
    ],
)
def gather_weather(run: Run, days: list[date]) -> Result:
    """Each hour's weather, from files or else from the service. A later run fills in what that lacks."""
    from bikeseg_pipeline.preparation.weather.hourly import weather_of

    return weather_of(run, days)
