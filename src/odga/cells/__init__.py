"""What the text of a cell means: a number, a date, a yes or no, or nothing."""
