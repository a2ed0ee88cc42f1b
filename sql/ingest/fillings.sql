-- One row per root that a path has held, oldest first, with the times that it spans.
with held as (
    select source_id, root_id, head, records from sources
    where root_id in (select root_id from sources where path = $path and kind = 'log')
),

spans as (
    select source_id, min(ts) as since, max(ts) as until
    from (
        select source_id, ts from calls
        union all select source_id, ts from copies
        union all select source_id, ts from outcomes
    )
    semi join held using (source_id)
    group by source_id
)

select
    root_id, any_value(head) as head, max(records) as records, min(since) as since,
    max(until) as until
from held
left join spans using (source_id)
group by root_id
order by max(source_id)
