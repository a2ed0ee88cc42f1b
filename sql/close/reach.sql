-- One row: the first and the last day that any log or bill in the ledger reaches.
select min(day) as first_day, max(day) as last_day
from (select day from priced_usage union all select day from bill_coverage)
