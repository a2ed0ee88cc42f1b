-- Stores one file, from `new_file`, `new_claims`, `new_rows` and `new_faults`.
insert into sources by name
select
    source_id, path, 'bill' as kind, format, options, digest, bytes, records,
    now()::timestamp as loaded_at
from new_file;

insert into bill_files by name select source_id, export_id, is_pulled, is_forced from new_file;

insert into bill_claims by name select new_claims.*, source_id from new_claims, new_file;

insert into bill_rows by name select new_rows.*, source_id from new_rows, new_file;

-- A file that is back with the same days has had its bad rows judged again.
delete from rejected_lines
where source_id in (
    select source_id
    from sources
    left join bill_claims using (source_id)
    where kind = 'bill' and path in (select path from new_file)
        and (first_day is null or first_day in (select first_day from new_claims))
);

insert into rejected_lines by name
select source_id, line, reason from new_faults, new_file;
