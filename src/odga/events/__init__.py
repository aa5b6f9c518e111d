"""From a log of events to one profile for each user, machine or vendor. Start at `profiler.py`."""
