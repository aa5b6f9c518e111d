"""Users' columns to features, and back."""
