-- One row per stored bill file, oldest first.
select source_id, export_id, path, format, digest, options ->> 'account' as account
from sources
inner join bill_files using (source_id)
order by source_id
