"""Where the money went."""

from ccost.reports.breakdown import report
from ccost.reports.conversations import Conversation, conversation
from ccost.reports.queries import QueryResult, query
from ccost.reports.result import Report

__all__ = ["Conversation", "QueryResult", "Report", "conversation", "query", "report"]
