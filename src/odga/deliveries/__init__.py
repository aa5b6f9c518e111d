"""Whether a delivery is whole: its figures, held to what the earlier deliveries of its feed showed."""
