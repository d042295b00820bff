"""The published files: a database, CSV files, GeoJSON and the report."""

RANK = 100
