-- What a path last held, else the source with this number.
select kind, path, root_id, list(source_id) as source_ids, path = $path as is_by_path
from sources
group by kind, path, root_id, if(kind = 'bill', digest, null)
having path = $path or list_contains(source_ids, $number)
order by path = $path desc, max(source_id) desc
limit 1
