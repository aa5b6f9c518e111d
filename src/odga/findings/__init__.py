"""From a model's blame to words: clues, reasons, groups and shifted columns."""
