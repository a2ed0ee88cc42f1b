-- One row: the number of the next file.
select nextval('source_ids')
