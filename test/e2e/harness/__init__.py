"""Runs the built programs as a user would, on loopback and in scratch directories."""

from .exporter import Exporter
from .metrics import OPENMETRICS, Metrics, Sample, check_with_promtool, check_with_reference_parser
from .processes import children_of, descriptors_of, is_alive
from .prometheus import Prometheus
from .waiting import wait_until
from .web import Reply, fetch
from .workspace import BUILD, CACHE, ROOT, Workspace, program, shared

__all__ = [
    "BUILD",
    "CACHE",
    "OPENMETRICS",
    "ROOT",
    "Exporter",
    "Metrics",
    "Prometheus",
    "Reply",
    "Sample",
    "Workspace",
    "check_with_promtool",
    "check_with_reference_parser",
    "children_of",
    "descriptors_of",
    "fetch",
    "is_alive",
    "program",
    "shared",
    "wait_until",
]
