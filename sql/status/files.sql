-- One row per file: each content that a path has held, however often it grew.
select
    max(source_id) as number,
    path,
    kind,
    arg_max(format, source_id) as format,
    max(records) as records,
    coalesce(sum(rejected), 0)::bigint as rejected,
    date_trunc('second', max(loaded_at)) as loaded_at
from sources
left join (select source_id, count(*) as rejected from rejected_lines group by all) using (source_id)
group by path, kind, coalesce(root_id, source_id)
order by number
