delete from sources where source_id in (select source_id from readings);

insert into sources by name select *, 'log' as kind, $now as loaded_at from readings
