-- One row per stored file: whether any of it is in force, and where other exports contradict it.
select
    source_id,
    source_id in (select source_id from settled_rows) as is_used,
    count(distinct found.first_day) as disagreements,
    min(found.first_day) as since
from bill_files
left join settled_disagreements as found
    on source_id in (found.used_source_id, found.other_source_id)
group by source_id
