"""Results as pages to mail: one file each, with no script and no use of the network."""

from ccost.cli.html.reconciliation import reconciliation_page
from ccost.cli.html.report import report_page

__all__ = ["reconciliation_page", "report_page"]
