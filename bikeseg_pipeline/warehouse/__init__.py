"""The warehouse, and the steps that keep its tables current. Nothing here knows of bikes or of Dagster.

table, query    how a table and a query are declared
session         reads and writes within one transaction; every write records a version
database        the DuckDB file, its lock and its transactions
schema          creating and upgrading the file
step, checks    how a step and its checks are declared
staleness       the one rule for what must be computed again
scheduler       runs the stale steps
"""
