-- The bills as every analysis reads them. Needs `bill_names`: see `attach_bills`.

-- One row per line of the bills in force and day (or month). Each token and each dollar is here
-- exactly once. A row has tokens or uses, or else dollars: sum each column, and null is "not stated".
create or replace temp view billed as
select
    coalesce(names.mapped_provider, lines.provider) as provider,
    names.model,  -- null if the bill names none, or the line maps to none
    lines.raw_model,
    lines.line_item,
    -- Usage whose line maps to no model. [[bills.lines]] in the config maps its `line_item`.
    names.model is null and lines.line_item is not null and lines.unit is null
        and coalesce(names.mapped_charge_type, lines.charge_type) = 'usage' as is_unmapped,
    lines.account,
    lines.workspace,
    lines.api_key,
    lines.first_day,
    lines.last_day,  -- equal to first_day, unless the row is for a whole month
    -- usage, tax, credit, fee, or service: usage that no log can show, such as cache storage.
    coalesce(names.mapped_charge_type, lines.charge_type) as charge_type,
    coalesce(names.mapped_token_type, lines.token_type) as token_type,  -- null if not stated
    -- Other token types that the bill counts inside this one, such as ['cache_read'] in `input`.
    coalesce(string_split(lines.includes, ','), []) as includes,
    -- A per-use fee, or a token subset. A subset's tokens are not in any other row as well.
    lines.unit,
    coalesce(names.mapped_service_tier, lines.service_tier) as service_tier,  -- null if not stated
    lines.region,
    lines.prompt_above,  -- these calls' prompts were longer than this; null if not, or not stated
    lines.tokens,
    lines.uses,
    lines.usd,
    lines.rounding_usd,  -- how far `usd` may be off, either way, through the bill's own precision
    lines.source_id
from settled_rows as lines
inner join bill_names as names
    on names.provider = lines.provider
    and names.raw_model is not distinct from lines.raw_model
    and names.line_item is not distinct from lines.line_item;

-- One row per provider, account and day whose usage an export in force covers, even with no rows.
create or replace temp view bill_coverage as
with days as (
    select
        covered.*,
        unnest(generate_series(first_day, last_day, interval 1 day))::date as day,
        files.is_pulled,
        sources.loaded_at
    from settled_coverage as covered
    inner join bill_files as files using (source_id)
    inner join sources using (source_id)
)

select
    provider,
    account,
    day,
    bool_or(measure = 'tokens') as has_tokens,
    bool_or(measure = 'usd') as has_usd,
    -- Null, unless tokens are covered for only one of 'completions' and 'embeddings': then that one.
    -- A model is in 'embeddings' if its name contains 'embed'.
    case
        when count(distinct coalesce(portion, '')) filter (measure = 'tokens') = 1
            then any_value(portion) filter (portion in ('completions', 'embeddings'))
    end as tokens_only_for,
    bool_or(first_day < last_day) as is_monthly,  -- either of the next two
    bool_or(first_day < last_day and measure = 'tokens') as are_tokens_monthly,
    bool_or(first_day < last_day and measure = 'usd') as is_usd_monthly,
    bool_or(is_pulled) as is_pulled,
    max(loaded_at) as loaded_at
from days
group by provider, account, day;

-- One row per day or month that two kinds of export state differently, beyond their rounding.
-- `measure` is tokens or usd. `used` is the total in `billed`; `other` is left out of it.
create or replace temp view bill_disagreements as
select
    found.*,
    used.path as used_path,
    used.format as used_format,
    other.path as other_path,
    other.format as other_format
from settled_disagreements as found
inner join sources as used on used.source_id = found.used_source_id
inner join sources as other on other.source_id = found.other_source_id;
