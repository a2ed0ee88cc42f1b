-- One row per journey, step and day: calls above the hard threshold or with a layer above its cap.
select
    journey,
    step,
    day,
    count(*) as calls,
    count(*) filter (is_breach) as breaches,
    count(*) filter (prompt > hard_tokens) as over_hard,
    count(nullif(columns('_excess$'), 0)),
    sum(estimated_savings_usd) as usd
from costed($first, $last)
where prompt is not null and max_input_tokens is not null
group by journey, step, day
order by journey, step, day
