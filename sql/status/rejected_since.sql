-- One row: the lines that were rejected on or after a day, or ever.
select count(distinct (path, line)) as lines, count(distinct path) as files
from rejected_lines
join sources using (source_id)
where coalesce(loaded_at >= $first::date, true)
