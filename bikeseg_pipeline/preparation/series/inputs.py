"""What an analysis of the period reads."""

from bikeseg_pipeline.preparation.series.tables import ANALYSIS_DAYS, ENRICHED_SERIES
from bikeseg_pipeline.preparation.stations.tables import STATIONS
from bikeseg_pipeline.warehouse.query import query, sql_files
from bikeseg_pipeline.warehouse.step import Input

ANALYSED_SERIES = (Input(ANALYSIS_DAYS), Input(ENRICHED_SERIES, within=ANALYSIS_DAYS), Input(STATIONS))
HISTORY_WEATHER = sql_files(__package__)("day_weather")
"""The weather of each day during its riding hours."""
DAY_WEATHER = query("FROM $weather SEMI JOIN analysis_days USING (day)", weather=HISTORY_WEATHER)
"""That of the analysed days."""
