"""Input larger than memory: batches of files, and Dask."""
