"""Forecasts of each station's bikes and trips: the model, two simple rules to beat, and their scores."""
