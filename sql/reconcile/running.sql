-- One row per model of $provider, with a list entry per quarter hour. Only evidence, so doubles do.
with slots as (
    select
        model,
        epoch(slot) as slot,
        sum(calls)::double as calls,
        coalesce(
            sum(
                input_tokens + cache_read_tokens + cache_write_tokens + cache_write_1h_tokens
                + output_tokens
            ),
            0
        )::double as tokens,
        sum(total_usd)::double as usd
    from priced_usage
    where provider = $provider and ($account is null or account = $account)
        and slot >= $start and slot < $end
    group by model, slot
    order by slot
)

select model, list(columns(* exclude model) order by slot) from slots group by model
