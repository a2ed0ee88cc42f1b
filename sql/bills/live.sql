-- What stands within each kind of export. Kinds may still overlap one another.

-- One row per claim of its cell's highest edition. Those of one `statement` differ only in workspace.
create or replace temp view live_claims as
with highest as (
    from bill_claims
    qualify edition = max(edition) over (
        partition by
            provider, account, organization, format, grain, portion, measure, charge, workspace,
            first_day, last_day
    )
)

select
    *,
    dense_rank() over (
        order by
            provider, account, organization, format, grain, portion, measure, charge,
            first_day, last_day
    ) as statement
from highest;

-- One row per stored row of those claims. A request is taken from the last file that lists it.
create or replace temp view live_rows as
with requests as (
    select request_id, max(source_id) as source_id
    from bill_rows
    where request_id is not null
    group by request_id
)

select
    claims.*,
    lines.* exclude (source_id, claim),
    coalesce(lines.usd, lines.tokens, lines.uses) as amount
from live_claims as claims
inner join bill_rows as lines using (source_id, claim)
left join requests on requests.request_id = lines.request_id
where lines.request_id is null or requests.source_id = lines.source_id;
