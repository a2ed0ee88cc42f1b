-- One row: the figures of all report rows together, but for those whose keys are in `left_out`.
create or replace temp macro merged(left_out) as table
with sums as not materialized (
    select * replace (0 as key) from row_sums anti join query_table(left_out) using (key)
    union all by name
    select 0 as key  -- an empty report has a total too
),

parts as not materialized (
    select * replace (0 as key) from row_cases anti join query_table(left_out) using (key)
),

whole_cases as not materialized (from once_each('parts'))

select * exclude (key) from figures('sums', 'whole_cases');

-- One row per key in `kept`.
create or replace temp macro chosen(kept) as table
with sums as not materialized (from row_sums semi join query_table(kept) using (key)),

parts as not materialized (from row_cases semi join query_table(kept) using (key))

from figures('sums', 'parts');

create or replace temp table no_rows as select key from row_sums limit 0;
