"""All that knows Dagster. The scheduler in `warehouse` decides what runs; Dagster asks for it and shows it.

assets, jobs    the steps as assets and checks, and the job that runs whatever is stale
resource        a run's settings, and its turn on the network
reporting       tells Dagster how the tables stand; `reported` remembers what it has been told
automation      the sensor and the nightly schedule; `feeds` has the poller's
history         dead runs, and the bounds on what Dagster keeps
instance        Dagster's home in the data folder
"""
