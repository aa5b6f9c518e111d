"""Arguments, exit codes and terminal output."""

from odga.cli.group import main

__all__ = ["main"]
