"""Files to tables, one module per format."""
