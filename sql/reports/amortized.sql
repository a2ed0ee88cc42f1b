-- `amortized_calls`: priced_calls, with each cache write moved to the reads that follow it.
-- Nothing crosses a billing day, so every day keeps its total. Wasted calls neither give nor take.

-- DuckDB takes priced rows for few, and would join them in a nested loop.
set asof_loop_join_threshold = 0;

-- Dollars per token read. What is too small to divide stays with the writer.
create or replace temp macro per_read(usd, reads) as
if(usd > 0 and reads > 0, unscaled(scaled(usd) // reads), 0);

-- One row per cache and instant: the tokens read after it, and what a token read then takes on.
create or replace temp table cache_instants as
with touches as (
    select
        hash(provider, model, account, day) as cache, ts, cache_read_tokens, usd_cache_write,
        usd_cache_write_1h
    from priced_calls
    where not is_waste and cache_read_tokens + cache_write_tokens + cache_write_1h_tokens > 0
),

read_upto as (
    select cache, ts, (sum(sum(cache_read_tokens)) over running)::bigint as tokens
    from touches
    group by cache, ts
    window running as (partition by cache order by ts rows unbounded preceding)
),

writes as (
    select
        cache, touches.ts, usd_cache_write, usd_cache_write_1h,
        soon.tokens - now.tokens as reads_5m,
        later.tokens - now.tokens as reads_1h
    from (from touches where usd_cache_write + usd_cache_write_1h > 0) as touches
    join read_upto as now using (cache, ts)
    asof join (select cache as own, ts, tokens from read_upto) as soon
        on soon.own = cache and touches.ts + interval 5 minute >= soon.ts
    asof join (select cache as own, ts, tokens from read_upto) as later
        on later.own = cache and touches.ts + interval 1 hour >= later.ts
),

-- A write's charge starts just after it and stops just after its lifetime.
changes as (
    select cache, ts + after + interval 1 microsecond as ts, sum(usd) as usd
    from (
        select cache, ts, unnest([
            {after: interval 0 minute, usd: each_5m + each_1h},
            {after: interval 5 minute, usd: -each_5m},
            {after: interval 1 hour, usd: -each_1h}
        ], max_depth := 2)
        from (
            select
                *,
                per_read(usd_cache_write, reads_5m) as each_5m,
                per_read(usd_cache_write_1h, reads_1h) as each_1h
            from writes
        )
    )
    group by all
),

charges as (
    select cache, ts, sum(usd) over (partition by cache order by ts rows unbounded preceding) as usd
    from changes
)

select cache, read_upto.ts, coalesce(charges.usd, 0) as usd_per_read, reads_5m, reads_1h
from read_upto
left join (select distinct cache, ts, reads_5m, reads_1h from writes) using (cache, ts)
asof left join charges using (cache, ts);

create or replace temp view amortized_calls as
with moved as (
    select
        used.*,
        if(is_waste or cache is null, 0, cache_read_tokens * usd_per_read
            - per_read(usd_cache_write, reads_5m) * coalesce(reads_5m, 0)
            - per_read(usd_cache_write_1h, reads_1h) * coalesce(reads_1h, 0)
        ) as taken
    from priced_calls as used
    left join cache_instants as instants
        on cache = hash(provider, model, account, day) and instants.ts = used.ts
)

select * replace (
    total_usd + coalesce(taken, 0) as total_usd,
    cache_write_usd + coalesce(taken, 0) as cache_write_usd
)
from moved
