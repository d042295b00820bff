"""A folder for each answer. `bikeseg_pipeline.catalog` says what it may hold."""
