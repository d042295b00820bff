"""Kinds of days, from the activity of the whole network.

options     the settings
activity    how much goes on in each hour of each day
comparable  the days with which each day is compared, here and in `effects`
unusual     the days that are unlike them
grouping    the kinds of days, and their names
frames      all of these in one call, and the results as frames
"""
