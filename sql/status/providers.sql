-- One row per provider: what its logs and its bills hold, and the days that they cover.
with logs as (
    select
        provider,
        sum(calls)::bigint as calls,
        sum(total_usd) as logged_usd,
        sum(unpriced_calls)::bigint as unpriced_calls,
        sum(unknown_usage_calls)::bigint as unknown_usage_calls,
        min(day) as logs_from,
        max(day) as logs_through
    from priced_usage
    group by provider
),

bills as (
    select provider, sum(usd) as billed_usd, sum(tokens)::bigint as billed_tokens,
        coalesce(list(distinct line_item order by line_item) filter (is_unmapped), []) as unmapped_lines
    from billed
    group by provider
),

coverage as (
    select
        provider,
        min(day) as bills_from,
        max(day) as bills_through,
        bills_through - bills_from + 1 - count(distinct day) as days_without_bill
    from bill_coverage
    group by provider
)

from logs full join bills using (provider) full join coverage using (provider)
order by provider
