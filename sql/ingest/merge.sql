-- One row of `calls` per call among the copies whose id is in `collided`. No order matters.
insert into calls by name
with sightings as (
    select
        copies.*,
        identities.identity,
        identities.detail,
        input_tokens + cache_read_tokens + cache_write_tokens + cache_write_1h_tokens as prompt,
        -- A line that two servers could both have written is a copy only in files that begin alike.
        if(copies.kind = any_server(), sources.writer, null) as server,
        sources.root_id
    from copies
    semi join collided using (id_hash)
    join sources using (source_id)
    join identities
        on identities.model = copies.model and identities.provider is not distinct from copies.provider
),

-- Without an id, equal lines in one file are separate calls: the nth matches another file's nth.
numbered as (
    select *, 0 as occurrence from sightings where kind = with_id()
    union all
    select *, row_number() over (partition by root_id, id order by source_id) as occurrence
    from sightings
    where kind <> with_id()
),

merged as (
    select
        id, id_hash, identity, prompt, server, occurrence,
        min(source_id) as source_id,
        min(ts) as ts,
        arg_max(model, (detail, model)) as model,
        -- The split of the prompt comes whole from one copy.
        max([output_tokens, cache_write_1h_tokens, cache_read_tokens, cache_write_tokens]) as counts,
        -- A forked conversation repeats its parent's calls, which stay with the earliest.
        arg_min(conversation_id, (ts, conversation_id)) as conversation_id,
        json_merge_patch(min(tags), max(tags)) as tags,
        json_merge_patch(min(context), max(context)) as context,
        arg_max(extras, (output_tokens, extras)) as extras,
        max(columns([
            'kind', 'provider', 'service_tier', 'region', 'account', 'turn', 'journey',
            'step', 'job', 'tenant', 'channel', 'operation_id', 'attempt', 'status', 'outcome',
            'largest_pass_tokens', 'other_models'
        ]))
    from numbered
    group by id, id_hash, identity, prompt, server, occurrence
)

select
    * exclude (identity, prompt, server, occurrence, counts),
    row_number() over (partition by id_hash order by identity, prompt, server, occurrence) as twin,
    prompt - counts[2] - counts[3] - counts[4] as input_tokens,
    counts[3] as cache_read_tokens,
    counts[4] as cache_write_tokens,
    counts[2] as cache_write_1h_tokens,
    counts[1] as output_tokens
from merged;

insert into changed
select ts, conversation_id, turn, step, job, operation_id
from calls semi join collided using (id_hash)
where source_id < getvariable('first_source');
