"""The paper's method and the four that it is compared with, each beside its algorithm."""
