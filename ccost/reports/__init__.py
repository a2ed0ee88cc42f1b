"""Where the money went."""

from ccost.reports.breakdown import report
from ccost.reports.result import Report

__all__ = ["Report", "report"]
