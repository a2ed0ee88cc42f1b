-- The same `lines`, from many small files. DuckDB would otherwise take each through every step alone.
create or replace temp table packed_lines as from file_lines;

create or replace temp view lines as
select getvariable('file_sources')[file] as source_id, line from packed_lines
