-- One row: whether a monthly bill covers the day.
select count(*) > 0 as is_monthly from bill_coverage where day = $day and is_monthly
