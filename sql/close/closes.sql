-- One row per time that a month was closed.
select
    close_id, month, closed_at, reason, forced_past, reopened_at, reopen_reason,
    (record ->> '$.report.total.total_usd')::decimal(38, 18) as logged_usd,
    (record ->> '$.reconciliation.total.billed_usd')::decimal(38, 18) as billed_usd
from closes
order by month, close_id
