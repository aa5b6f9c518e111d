"""From a model's blame to words: clues, reasons and groups."""
