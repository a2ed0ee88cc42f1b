-- One row per line that did not load.
select distinct path as file, line, reason
from rejected_lines
join sources using (source_id)
order by file, line
