-- Rebuilds the settled tables from `used_statements` and `other_statements`.

delete from settled_rows;
insert into settled_rows by name
select
    source_id, provider, used.account, workspace, first_day, last_day, raw_model, line_item,
    api_key, charge_type, token_type, includes, unit, service_tier, region, prompt_above,
    sum(tokens) as tokens,
    sum(uses) as uses,
    sum(usd) as usd,
    sum(rounding_usd) as rounding_usd
from live_rows
inner join used_statements as used on used.number = statement
group by
    source_id, provider, used.account, workspace, first_day, last_day, raw_model, line_item,
    api_key, charge_type, token_type, includes, unit, service_tier, region, prompt_above, measure;

delete from settled_coverage;
insert into settled_coverage by name
select distinct source_id, provider, used.account, measure, portion, first_day, last_day
from live_claims
inner join used_statements as used on used.number = statement
where is_covered and charge = 'usage';

delete from settled_disagreements;
insert into settled_disagreements by name
select distinct
    provider, others.account, measure, charge as charge_type, first_day, last_day,
    used_source_id, used, other_source_id, other
from live_claims
inner join other_statements as others on others.number = statement;
