"""What an analysis of the period reads."""

from bikeseg_pipeline.preparation.series.tables import ANALYSIS_DAYS, ENRICHED_SERIES
from bikeseg_pipeline.preparation.stations.tables import STATIONS
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.step import Input

ANALYSED_SERIES = (Input(ANALYSIS_DAYS), Input(ENRICHED_SERIES, within=ANALYSIS_DAYS), Input(STATIONS))
DAY_WEATHER = sql_files(__package__)("day_weather")
"""The weather of each analysed day during its riding hours."""
