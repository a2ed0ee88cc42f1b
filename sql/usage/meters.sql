-- One row per meter and month in use.
select
    meter,
    any_value(logged_provider) as provider,
    any_value(logged_model) as model,
    any_value(service_tier) as service_tier,
    any_value(region) as region,
    any_value(account) as account,
    min(slot)::date as first_day,
    max(slot)::date as last_day
from usage
group by meter, date_trunc('month', slot)
