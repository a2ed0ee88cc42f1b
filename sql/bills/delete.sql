-- Deletes the files in `removed_files`, and returns how many lines they had.
create or replace temp table removed_lines as
select coalesce(sum(lines), 0) from bill_rows semi join removed_files using (source_id);

delete from bill_rows where source_id in (from removed_files);
delete from bill_claims where source_id in (from removed_files);
delete from bill_files where source_id in (from removed_files);
delete from rejected_lines where source_id in (from removed_files);
delete from sources where source_id in (from removed_files);

from removed_lines
