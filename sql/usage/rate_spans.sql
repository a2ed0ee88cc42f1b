-- One row per meter, stretch of time within one UTC day and one billing day, and prompt size band.
create or replace temp table rate_spans as
select
    rates.* exclude (starts_at, ends_at),
    days.day,
    days.utc_day,
    greatest(rates.starts_at, days.starts_at) as starts_at,
    least(rates.ends_at, days.ends_at) as ends_at,
    rate_input + rate_cache_read + rate_cache_write + rate_cache_write_1h + rate_output is not null
        as has_every_type
from rates
join billing_days as days
    on days.provider = rates.provider
    and days.starts_at < rates.ends_at and rates.starts_at < days.ends_at
