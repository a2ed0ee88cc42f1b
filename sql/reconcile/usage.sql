-- One row per kind of call, day as `reconcile_days` cuts it, and side of midnight.
create or replace temp table reconcile_usage as
select
    provider, account, model, service_tier, region, scope, step,
    day + (slot >= ends_at)::integer - (slot < starts_at)::integer as cut_day,
    (first_ts >= starts_at and first_ts < starts_at + $in_flight)
        or (first_ts >= ends_at and first_ts < ends_at + $in_flight) as is_early,
    (ts < starts_at and ts >= starts_at - $in_flight)
        or (ts < ends_at and ts >= ends_at - $in_flight) as is_late,
    rate_input, rate_cache_read, rate_cache_write, rate_cache_write_1h, rate_output,
    unpriced_tokens > 0 and extras is not null as has_unpriced_subset,
    sum(columns('^(input|output|cache_.*|unpriced)_(tokens|uses)$|^usd_|calls$|^total_usd$'))
from priced_usage
inner join reconcile_days using (provider, day)
where slot >= $start and slot < $end
group by all
