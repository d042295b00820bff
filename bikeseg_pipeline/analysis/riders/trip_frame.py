"""From a user's trips to each rider's counts, as results/riders/months.py does from the warehouse."""

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.riders.counts import HOURS_OF_WEEK, RiderCounts, tally
from bikeseg_pipeline.analysis.riders.zones import UNKNOWN, station_zones
from bikeseg_pipeline.analysis.user_frames import by_id, check_columns, id_text, numbered_ids, times_in
from bikeseg_pipeline.errors import BadInput, NotEnoughData


class RiderTrips:
    """The trips that have a rider id, with `rider_ids` in order and the number of `days` that have any."""

    def __init__(self, trips: pd.DataFrame, timezone: str | None) -> None:
        check_columns(trips, "trips", "rider_id", "started_at")
        used = ["rider_id", "started_at", "start_station_id", "ticket_id"]
        trips = trips.reindex(columns=used).dropna(subset="rider_id")
        if trips.empty:
            raise NotEnoughData("no trip has a rider id")
        times = times_in(trips, "trips", "started_at", timezone).tz_localize(None)
        if times.hasnans:
            raise BadInput(f"trips.started_at is missing in {times.isna().sum():,} of its rows.")
        self.days = times.normalize().nunique()
        self.rider_ids, (self._rider,) = numbered_ids(trips.rider_id)
        self._hour = (24 * times.day_of_week + times.hour).to_numpy()
        station_ids, (self._station,) = numbered_ids(trips.start_station_id)
        ticket_ids, (self._ticket,) = numbered_ids(trips.ticket_id)
        self._station_ids, self._ticket_ids = id_text(station_ids), id_text(ticket_ids)

    def zones(self, stations: pd.DataFrame | None, cell_km: float) -> pd.Series:
        """By id as text, the zone of each station at which a trip starts."""
        listed = _described(stations, "stations", "station_id", self._station_ids)
        listed = listed.reindex(columns=["station_id", "name", "lat", "lon", "zone"])
        zones = station_zones(listed, cell_km)
        return pd.Series(id_text(zones), self._station_ids)

    def products(self, products: pd.DataFrame | None) -> pd.DataFrame:
        """A row for each ticket that is used."""
        return _described(products, "products", "ticket_id", self._ticket_ids)

    def counts(self, zones: pd.Series, zone_names: list[str], products: pd.DataFrame) -> RiderCounts:
        """With a column for each of the zones and products. Trips with any other count only by their hour."""
        own_zones = [*zones.reindex(self._station_ids).fillna(UNKNOWN), UNKNOWN]
        zone = pd.Index(zone_names).get_indexer(own_zones)[self._station]
        ticket = np.append(pd.Index(products.ticket_id).get_indexer(self._ticket_ids), -1)[self._ticket]
        hours, by_zone, by_ticket = (
            tally(self._rider[columns >= 0], columns[columns >= 0], (len(self.rider_ids), width))
            for columns, width in (
                (self._hour, HOURS_OF_WEEK),
                (zone, len(zone_names)),
                (ticket, len(products)),
            )
        )
        return RiderCounts(hours, by_zone, by_ticket, zone_names, products)

    def zone_names(self, zones: pd.Series) -> list[str]:
        return sorted({*zones, *[UNKNOWN] * bool((self._station < 0).any())})


def _described(listed: pd.DataFrame | None, argument: str, key: str, ids: pd.Index) -> pd.DataFrame:
    if listed is None:
        return pd.DataFrame({key: ids})
    check_columns(listed, argument, key)
    return by_id(listed, listed[key], ids).assign(**{key: ids})
