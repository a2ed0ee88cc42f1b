-- One row: how many requests of a file were stored before it.
select count(distinct request_id)
from bill_rows
where source_id = $source_id
    and request_id in (select request_id from bill_rows where source_id < $source_id)
