"""Finds the strange rows of a table or a sparse matrix."""
