-- Unused source ids, highest first.
select nextval('source_ids') as source_id from range($count) order by source_id desc
