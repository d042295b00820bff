"""What weather and holidays do to a daily series of activity.

terms      the weekday and the weather, as columns of a regression
model      each day's expected activity, from its comparable days
noise      how far days stray from that, and the intervals that follow
frames     the daily table and the effects in one call
"""
