"""Pure functions over matrices, with an explicit random generator."""
