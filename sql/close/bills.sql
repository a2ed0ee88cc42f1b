-- One row per file in force for some of the month.
select path, format, digest, loaded_at
from sources
where source_id in (
    select source_id from settled_coverage where first_day <= $last and last_day >= $first
    union all
    select source_id from billed where first_day between $first and $last
)
order by source_id
