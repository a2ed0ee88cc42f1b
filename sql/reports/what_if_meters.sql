-- One row per swap and meter that it concerns, shaped like usage/meters.sql's but for the model.
create or replace temp view swapped as
select *, swap_number as swap
from keyed('swappable')
where in_period(day) and swap_number is not null;

select
    swap,
    hash(meter, swap) as meter,
    any_value(provider) as provider,
    any_value(service_tier) as service_tier,
    any_value(region) as region,
    any_value(account) as account,
    min(ts)::date as first_day,
    max(ts)::date as last_day
from swapped
group by swap, swapped.meter
