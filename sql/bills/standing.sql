-- One row per stored file: what `ingest` says of its place among the others.
select
    source_id,
    source_id in (select source_id from billed) as is_used,
    (
        select min(first_day) from settled_disagreements
        where files.source_id in (used_source_id, other_source_id)
    ) as disagrees_since,
    (
        select list(distinct line_item) from billed
        where billed.source_id = files.source_id and is_unmapped
    ) as unmapped
from bill_files as files
