"""Closing a month, and seeing how it has moved since."""

from ccost.close.books import Closed, closed_month, closed_notes, history
from ccost.close.closing import close, reopen

__all__ = ["Closed", "close", "closed_month", "closed_notes", "history", "reopen"]
