"""The hot loops, and the only place that tells dense from sparse."""
