-- One row per source in `checked`: what loading it would give.
select
    source_id,
    count(*) filter (kind <> bad_line()) as records,
    min(ts) filter (kind <> bad_line()) as since,
    max(ts) filter (kind <> bad_line()) as until,
    min(status) filter (kind = bad_line()) as reason
from checked
group by source_id
