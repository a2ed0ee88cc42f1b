-- Drops the record of the files in `removed_files`, which are being read again.
delete from rejected_lines where source_id in (from removed_files);
delete from sources where source_id in (from removed_files);
