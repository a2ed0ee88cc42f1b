-- The rows of `usage`, with the quarter hours in which a price changed taken from the calls.
create or replace temp view exact_usage as
with split_calls as not materialized (
    from calls
    where ts >= getvariable('split_slots')[1]
        and ts < getvariable('split_slots')[-1] + interval 15 minute
        and list_contains(getvariable('split_slots'), slot_of(ts))
)

from usage where not list_contains(getvariable('split_slots'), slot)
union all
from usage_among('split_calls')
