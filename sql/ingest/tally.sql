-- One row per new source: what it held, and how much of that no earlier source did.
with first_statements as (
    select min(source_id) as source_id
    from outcomes
    where conversation_id in (
        select conversation_id from outcomes where source_id >= getvariable('first_source')
    )
    group by conversation_id, journey, outcome, ts
),

added as (
    select source_id, count(*) as added
    from (select source_id from arrived union all from first_statements)
    group by source_id
)

select source_id, records, rejected, coalesce(added, 0) as added
from tally
left join added using (source_id)
