-- The views that `ccost sql` promises to keep: docs/python.md describes them. Add, never rename.

-- One row per call, and one with calls = 0 for each pass of it that another model served.
create or replace temp view call_costs as
select
    id, ts, day, provider, model, service_tier, region, account, scope, job, conversation_id,
    journey, turn, step, tenant, channel, operation_id, attempt, status, is_waste, tags, context,
    calls, input_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens,
    output_tokens,
    -- A call whose cost is wholly unknown is not free.
    if(
        total_usd = 0 and unpriced_calls + unknown_usage_calls > 0,
        null,
        columns('^(total|effective|retry_waste|cache_write|cache_savings)_usd$')
    ) as '\0',
    unpriced_calls, unknown_usage_calls, rate_source
from priced_calls;

-- One row per billing day and kind of call.
create or replace temp view daily_costs as
select
    day, provider, model, service_tier, region, account, scope, job, journey, step,
    sum(columns([
        'calls', 'input_tokens', 'cache_read_tokens', 'cache_write_tokens',
        'cache_write_1h_tokens', 'output_tokens', 'unpriced_calls', 'unknown_usage_calls'
    ]))::bigint,
    sum(columns([
        'total_usd', 'effective_usd', 'retry_waste_usd', 'cache_write_usd', 'cache_savings_usd'
    ]))
from priced_usage
group by all;

-- One row per journey in a conversation, over its whole life.
create or replace temp view case_costs as
select
    conversation_id, journey, last_ts, day, outcome, counts_as_resolved(outcome) as is_resolved,
    total_usd, effective_usd, unpriced_calls, unknown_usage_calls
from cases;

-- One row per line of the bills in force and day or month. A row has counts or dollars, not both.
create or replace temp view bill_lines as
select
    first_day, last_day, provider, model, line_item, account, workspace, api_key, charge_type,
    token_type, unit, service_tier, region, tokens, uses, usd
from billed;
