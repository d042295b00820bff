"""Station segments, in the order of the work.

options     the settings
profiles    which stations take part, and their typical working day and day off
comparison  the DTW distances between them
methods     the clustering methods: add a new one here
folds       the days to fit on, and those held out
scores      how good a grouping is
candidates  every method at every k, scored on held-out days, and the choice among them
standing    updating earlier segments, and when to redraw them
identity    ids that last from one analysis to the next
roles       each station's own role and stock level
naming      names that are true of the stations
sentences   a segment's day in words
confidence  how likely other weeks are to place a station alike
model       all of these in one call
frames      the results as frames
prediction  placing new stations in them
estimator   `StationSegmenter`, the way in for users and for the pipeline
"""
