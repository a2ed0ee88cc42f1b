"""The nightly check: did anything start going wrong?"""

from ccost.check.memory import acknowledge, acknowledgements, remember, withdraw
from ccost.check.run import Checked, check

__all__ = ["Checked", "acknowledge", "acknowledgements", "check", "remember", "withdraw"]
