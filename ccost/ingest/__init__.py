"""Loading logs, outcomes and bills into the ledger."""

from ccost.ingest.removal import remove
from ccost.ingest.run import ingest

__all__ = ["ingest", "remove"]
