-- One row per line of the bills that touches $first..$last.
from billed where last_day >= $first and first_day <= $last order by all
