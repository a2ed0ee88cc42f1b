-- One row per billing day with calls that a budget counts. Only a tenant's needs every call read.
with spend as (
    select day, provider, model, account, journey, step, job, total_usd, unpriced_calls
    from priced_usage
    where $tenant is null
    union all
    select day, provider, model, account, journey, step, job, total_usd, unpriced_calls
    from priced_calls
    where tenant = $tenant
)

select day, sum(total_usd) as usd, sum(unpriced_calls)::bigint as unpriced_calls
from spend
where day between $first and $last
    and ($provider is null or provider = $provider)
    and ($model is null or model = $model)
    and ($account is null or account = $account)
    and ($journey is null or journey = $journey)
    and ($step is null or step = $step)
    and ($job is null or job = $job)
group by day
order by day
