"""`odga review`: a local page on which the user judges one row after another."""
