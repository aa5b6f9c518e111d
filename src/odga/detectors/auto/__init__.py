"""The default detector: a few views on one scale, and one combiner."""
