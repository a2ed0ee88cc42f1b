-- One row per line of the bills that touches $first..$last, summed over workspaces and keys.
select
    * exclude (workspace, api_key, tokens, uses, usd, rounding_usd),
    usd is not null as is_usd,
    sum(tokens) as tokens,
    sum(usd) as usd,
    sum(rounding_usd) as rounding_usd
from billed
where last_day >= $first and first_day <= $last
group by all
order by all
