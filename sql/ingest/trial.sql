-- One row per source that was just scanned: what loading it would give.
select
    source_id,
    count(*) filter (kind <> bad_line()) as records,
    min(ts) filter (kind <> bad_line()) as since,
    max(ts) filter (kind <> bad_line()) as until,
    min(status) filter (kind = bad_line()) as reason
from calls
where source_id >= getvariable('first_source')
group by source_id
