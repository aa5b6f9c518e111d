"""Joins the stages: table, model, scores, flags and reasons, findings."""

from odga.pipeline.findings import findings_of

__all__ = ["findings_of"]
