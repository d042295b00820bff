"""Kinds of days, from the activity of the whole network.

options   the settings
activity  how much goes on in each hour of each day
unusual   the days that are unlike the comparable days around them
grouping  the kinds of days, and their names
frames    all of these in one call, and the results as frames
"""
