"""Rider segments by the method of the MBTA report. `estimator` is the way in, and `month` runs it all."""
