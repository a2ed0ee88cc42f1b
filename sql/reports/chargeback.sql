-- Adds one row per report row: its part of each bill in `charged_bills`, in whole cents.

-- Rounding the running total keeps each part within a cent, and leaves no cent over.
create or replace temp macro cents_upto(usd, upto, whole) as
(scaled(round(usd, 2)) // 10000000000000000 * upto + sign(usd) * (whole // 2)) // whole;

create or replace temp macro part_of(usd, upto, weight, whole) as
(cents_upto(usd, upto, whole) - cents_upto(usd, upto - weight, whole))::decimal(38, 0) * 0.01;

create or replace temp table row_sums as
with spenders as (
    -- A key has a scope only where a dimension is null: such jobs and calls have no one to pay.
    select key, provider, sum(total_usd) as spend, coalesce(key.scope, 'conversation') as kind
    from keyed('spent')
    where in_period(day)
    group by key, provider
    having spend > 0
),

-- A provider that no row uses directly goes to the pool '', which all rows share.
weights as (
    select key, provider as pool, spend from spenders where kind = 'conversation'
    union all
    select key, '', sum(spend) from spenders where kind = 'conversation' group by key
),

amounts as (
    select
        if(provider in (select pool from weights), provider, '') as pool,
        sum(if(kind = 'conversation', spend, 0)) as direct,
        sum(if(kind = 'job', spend, 0)) as indirect,
        sum(if(kind = 'unattributed', spend, 0)) as unattributed,
        coalesce(sum(billed_usd), 0) as bill
    from (from spenders union all by name from charged_bills)
    group by all
),

running as (
    select pool, round(sum(columns(* exclude pool)) over (order by pool), 2) from amounts
),

pools as (
    select pool, columns(* exclude pool) - lag(columns(* exclude pool), 1, 0) over (order by pool)
    from running
),

payers as (
    select
        key,
        pool,
        scaled(spend) as weight,
        sum(weight) over (partition by pool order by key rows unbounded preceding) as upto,
        sum(weight) over (partition by pool) as whole
    from weights
    where pool in (select pool from amounts)
)

from row_sums
union all by name
select
    key,
    part_of(direct, upto, weight, whole) as direct_usd,
    part_of(indirect, upto, weight, whole) as indirect_usd,
    part_of(unattributed, upto, weight, whole) as unattributed_usd,
    part_of(bill, upto, weight, whole) as charge_usd,
    charge_usd - direct_usd - indirect_usd - unattributed_usd as gap_usd
from payers
join pools using (pool)
