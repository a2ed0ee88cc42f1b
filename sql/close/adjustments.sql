-- One row per place and figure that differs from the close on some day, and a total per figure.
with paired as (
    select
        day, provider, model, scope, job, journey, step, figure,
        coalesce(sum(value) filter (close_id is not null), 0) as closed,
        coalesce(sum(value) filter (close_id is null), 0) as live
    from (
        from closed_figures where close_id = $close_id
        union all by name
        from live_figures where day between $first and $last
    )
    group by all
),

placed as (
    select *, list(figure) filter (closed <> live) over place as moved
    from paired
    window place as (partition by day, provider, model, scope, job, journey, step)
),

explained as (
    select *,
        case
            when closed = live then null
            when figure like 'billed%' then 'bills'
            when figure in ('resolved', 'pending') and 'cases' not in moved then 'outcomes'
            when list_has_any(moved, ['calls', 'cases', 'input_tokens', 'output_tokens',
                'cache_read_tokens', 'cache_write_tokens', 'cache_write_1h_tokens']) then 'calls'
            -- A case's cost follows from its calls, which may lie in another month.
            when figure like 'case%' then null
            when list_has_any(moved, ['logged_usd', 'unpriced_calls']) then 'prices'
            else 'calls'  -- a late retry made an earlier call waste
        end as cause
    from placed
)

select
    grouping(provider) = 1 as is_total,
    figure, provider, model, scope, job, journey, step,
    sum(closed) as closed,
    sum(live) as "now",
    sum(live - closed) as change,
    coalesce(list(distinct cause order by cause) filter (cause is not null), []) as causes
from explained
group by grouping sets ((figure), (figure, provider, model, scope, job, journey, step))
having bool_or(closed <> live)
order by figure, abs(change) desc, provider, model, scope, job, journey, step
