-- One row per finding that a check has seen, with its acknowledgement if one stands.
select findings.*, acknowledged_at, reason, up_to_usd, up_to_count
from findings
left join (from acknowledgements where withdrawn_at is null) using (finding_id)
order by last_day desc, since desc, finding_id
