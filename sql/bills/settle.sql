-- Rebuilds the settled tables from `choices`: the statements that are used, and those that
-- disagree with them, which have an `other` total.

delete from settled_rows;
insert into settled_rows by name
select
    source_id, provider, choices.account, workspace, first_day, last_day, raw_model, line_item,
    api_key, charge_type, token_type, includes, unit, service_tier, region, prompt_above,
    sum(tokens) as tokens,
    sum(uses) as uses,
    sum(usd) as usd,
    sum(rounding_usd) as rounding_usd
from live_rows
inner join choices using (statement)
where other is null
group by
    source_id, provider, choices.account, workspace, first_day, last_day, raw_model, line_item,
    api_key, charge_type, token_type, includes, unit, service_tier, region, prompt_above, measure;

delete from settled_coverage;
insert into settled_coverage by name
select distinct source_id, provider, choices.account, measure, portion, first_day, last_day
from live_claims
inner join choices using (statement)
where other is null and is_covered and charge = 'usage';

delete from settled_disagreements;
insert into settled_disagreements by name
select distinct
    provider, choices.account, measure, charge as charge_type, first_day, last_day,
    used_source_id, used, other_source_id, other
from live_claims
inner join choices using (statement)
where other is not null;
