"""A forecast beside what was observed, as a figure."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from bikeseg_pipeline.analysis.user_frames import check_columns, id_text, times_in
from bikeseg_pipeline.errors import BadInput
from bikeseg_pipeline.figures import forecasts as figures
from bikeseg_pipeline.figures.style import paper_figure

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

LEAD_IN = pd.Timedelta(hours=24)
STATIONS_SHOWN = 4


def plot_forecast(forecast: pd.DataFrame, series: pd.DataFrame, station_ids: Any = None) -> "Figure":
    check_columns(
        forecast, "forecast", "station_id", "slot_start", *figures.TITLES, "bikes_low", "bikes_high"
    )
    check_columns(series, "series", "station_id", "slot_start")
    measure = "bikes" if forecast.bikes.notna().any() else "departures"
    if station_ids is None:
        by_station = forecast.groupby("station_id")[measure]
        station_ids = (by_station.max() - by_station.min()).nlargest(STATIONS_SHOWN).index
    starts = times_in(forecast, "forecast", "slot_start", None)
    times = times_in(series, "series", "slot_start", starts.tz and str(starts.tz))
    is_near = (times >= starts.min() - LEAD_IN) & (times <= starts.max())
    seen = series.reindex(columns=["station_id", measure]).assign(slot_start=times)[is_near]
    frames = [rows.sort_values("slot_start") for rows in (seen, forecast.assign(slot_start=starts))]
    seen, ahead = (rows.set_axis(id_text(rows.station_id)) for rows in frames)
    wanted = id_text(station_ids if pd.api.types.is_list_like(station_ids) else [station_ids])
    if wanted.empty or not wanted.isin(ahead.index).all():
        raise BadInput(f"station_ids must be stations of the forecast, not {station_ids!r}.")
    rows = {f"Station {own}": (seen[seen.index == own], ahead.loc[[own]]) for own in wanted}
    return paper_figure(figures.stations(rows, measure))
