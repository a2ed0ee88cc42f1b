-- One row per line that is not blank; `line` is null where it is not JSON.
create or replace temp view file_lines as
select file_index::integer + 1 as file, json as line
from read_ndjson_objects(
    getvariable('files'), ignore_errors = true, compression = 'uncompressed',
    hive_partitioning = false, maximum_object_size = getvariable('longest_line')
);

create or replace temp view lines as
select getvariable('file_sources')[file] as source_id, line from file_lines
