"""Reconcile LLM usage logs with providers' bills."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ccost.errors import CcostError as CcostError
    from ccost.ledger import open_ledger as open_ledger
    from ccost.recorder.calls import record_usage as record_usage
    from ccost.recorder.clients import instrument as instrument
    from ccost.recorder.log import configure as configure
    from ccost.recorder.log import recording_failures as recording_failures
    from ccost.recorder.scope import cost_scope as cost_scope
    from ccost.recorder.scope import current_scope as current_scope
    from ccost.recorder.scope import keep_scope as keep_scope
    from ccost.reports import conversation as conversation
    from ccost.reports import query as query
    from ccost.reports import report as report
else:
    # Loaded on first use: an app must not pay for the ledger, nor the command for the recorder.
    _MODULES = {
        "CcostError": "errors",
        "open_ledger": "ledger",
        "record_usage": "recorder.calls",
        "instrument": "recorder.clients",
        "configure": "recorder.log",
        "recording_failures": "recorder.log",
        "cost_scope": "recorder.scope",
        "current_scope": "recorder.scope",
        "keep_scope": "recorder.scope",
        "report": "reports",
        "conversation": "reports",
        "query": "reports",
    }
    __all__ = list(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'ccost' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"ccost.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_MODULES})
