"""From raw rows to the enriched series: a folder for each part, with its tables, steps and queries."""
