"""Charts as Plotly specifications, which both the report and the estimators' `plot` methods draw."""
