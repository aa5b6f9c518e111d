"""What must always hold: rules that the user can read, edit and add to. Start at `file.py`."""
