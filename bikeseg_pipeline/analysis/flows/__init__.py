"""Where trips go: origin-destination tables of stations and of segments.

groups   distinct riders and medians by group, for tens of millions of trips
pooling  which pairs of stations are pooled to protect their riders
frames   both tables in one call
"""
