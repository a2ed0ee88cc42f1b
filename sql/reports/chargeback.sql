-- Adds one row per report row: its part of the bill, in whole cents.

-- Rounding the running total keeps each part within a cent, and leaves no cent over.
create or replace temp macro cents_upto(usd, upto, whole) as
(scaled(round(usd, 2)) // 10000000000000000 * upto + sign(usd) * (whole // 2)) // whole;

create or replace temp macro part_of(usd, upto, weight, whole) as
(cents_upto(usd, upto, whole) - cents_upto(usd, upto - weight, whole))::decimal(38, 0) * 0.01;

create or replace temp table row_sums as
with spenders as (
    -- A key has a scope only where a dimension is null: such jobs and calls have no one to pay.
    select key, sum(total_usd) as spend, coalesce(key.scope, 'conversation') as kind
    from row_sums
    group by key
    having spend > 0
),

pools as (
    select
        sum(spend) filter (kind = 'conversation') as direct,
        coalesce(sum(spend) filter (kind = 'job'), 0) as indirect,
        coalesce(sum(spend) filter (kind = 'unattributed'), 0) as unattributed
    from spenders
),

payers as (
    select
        key,
        scaled(spend) as weight,
        sum(weight) over (order by key rows unbounded preceding) as upto
    from spenders
    where kind = 'conversation'
)

from row_sums
union all by name
select
    key,
    part_of(direct, upto, weight, scaled(direct)) as direct_usd,
    part_of(indirect, upto, weight, scaled(direct)) as indirect_usd,
    part_of(unattributed, upto, weight, scaled(direct)) as unattributed_usd,
    part_of($bill::decimal(38, 18), upto, weight, scaled(direct)) as charge_usd,
    charge_usd - direct_usd - indirect_usd - unattributed_usd as gap_usd
from payers, pools
