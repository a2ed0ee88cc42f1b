-- One row per bad line of one file: its place among the lines that are not blank, and the reason.
select ordinality, reason
from read_ndjson_objects(
    $path, ignore_errors = true, compression = 'uncompressed', hive_partitioning = false,
    maximum_object_size = getvariable('longest_line')
) with ordinality
join (
    select line_hash, min(reason) as reason from bad_lines where source_id = $source_id group by all
) on line_hash = hash(json)
order by ordinality
