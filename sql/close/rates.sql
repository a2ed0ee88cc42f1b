-- One row per set of rates that priced some of the month's calls, in dollars per million tokens.
select
    provider, model, service_tier, region, account, prompt_above,
    rate_input * 1000000 as input,
    rate_cache_read * 1000000 as cache_read,
    rate_cache_write * 1000000 as cache_write,
    rate_cache_write_1h * 1000000 as cache_write_1h,
    rate_output * 1000000 as output,
    rate_request as usd_per_request,
    extra_rates as usd_per_unit,
    rate_source as source,
    min(day) as first_day,
    max(day) as last_day
from priced_usage
where day between $first and $last
group by all
order by provider, model, first_day, service_tier, region, account, prompt_above, source
