-- One row: the figures of all report rows together, but for those in `left_out`.
with sums as not materialized (
    select * replace (0 as key) from row_sums anti join left_out using (key)
    union all by name
    select 0 as key  -- an empty report has a total too
),

parts as not materialized (
    select * replace (0 as key) from row_cases anti join left_out using (key)
),

merged as not materialized (from once_each('parts'))

select * exclude (key) from figures('sums', 'merged')
