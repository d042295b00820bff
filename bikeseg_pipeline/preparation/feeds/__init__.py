"""Live feeds, which are polled into the inbox."""
