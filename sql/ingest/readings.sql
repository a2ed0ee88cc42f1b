-- One row per reading of a log, oldest first.
select
    source_id, root_id, path, stamp, format, options, head, writer, digest, bytes, records,
    (sum(coalesce(rejected, 0)) over (partition by root_id))::bigint as rejected
from sources
left join (select source_id, count(*) as rejected from rejected_lines group by all) using (source_id)
where kind = 'log'
order by source_id
