-- One row per provider that the period's bills or logs name: its bill, and where that falls short.
with lines as (
    select
        provider,
        sum(usd) as billed_usd,
        min(first_day) filter (not in_period(first_day) or not in_period(last_day)) as cut_month
    from billed
    where usd is not null and first_day <= $last and last_day >= $first
    group by provider
),

covered as (select provider, account, day from bill_coverage where has_usd and in_period(day)),

used as (
    select provider, account, day
    from priced_usage
    where in_period(day)
    group by all
    having sum(total_usd) > 0 or sum(unpriced_calls) > 0
),

unbilled as (
    select used.provider, list(distinct used.day order by used.day) as unbilled_days,
        min(used.account) as account
    from used
    anti join covered
        on covered.provider = used.provider
        and covered.day = used.day
        and coalesce(covered.account = used.account, true)
    group by used.provider
),

coverage as (select provider, count(distinct day) as covered_days from covered group by provider)

select * replace (coalesce(covered_days, 0) as covered_days)
from lines
full join coverage using (provider)
full join unbilled using (provider)
where is_charged(provider)
order by provider
