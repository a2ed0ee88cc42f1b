-- One row per Langfuse observation, and one for each trace, which stands above its observations.
with records as (
    select source_id, hash(line) as line_hash, unnest(
        coalesce(from_json(line -> '$.data', '["json"]'), [line])
    ) as record
    from lines
),

-- A trace's download or API record holds its observations.
items as (
    select source_id, line_hash, unnest(
        [json_merge_patch(coalesce(record -> '$.trace', record), '{"observations": null}')]
        || [o for o in coalesce(from_json(record -> '$.observations', '["json"]'), []) if o ^@ '{']
    ) as line
    from records
),

parsed as (
    select
        *,
        from_json(line, '{
            "id": "varchar", "name": "varchar", "type": "varchar", "level": "varchar",
            "traceId": "varchar", "trace_id": "varchar", "parentObservationId": "varchar",
            "parent_observation_id": "varchar", "startTime": "varchar", "start_time": "varchar",
            "model": "varchar", "providedModelName": "varchar", "provided_model_name": "varchar",
            "usageDetails": "json", "usage_details": "json", "usage": {"input": "json", "output": "json"},
            "sessionId": "varchar", "session_id": "varchar", "userId": "varchar",
            "user_id": "varchar", "traceName": "varchar", "trace_name": "varchar", "tags": "json",
            "metadata": "json"
        }') as o
    from items
),

detailed as (
    select
        *,
        coalesce(o.traceId, o.trace_id) as in_trace,
        unwrapped(coalesce(o.usageDetails, o.usage_details, object_of(o.usage))) as details,
        map_entries(from_json(details, '"map(varchar, bigint)"')) as counts
    from parsed
),

summed as (
    select
        *,
        matching(counts, 'cache.*(read|hit)|cached') as reads,
        matching(counts, 'cache.*(creation|write)|ephemeral') as writes,
        matching(counts, '^(input|prompt)|cache') as prompt,
        matching(counts, '^(output|completion|reasoning|thought)') as completion,
        matching(counts, 'reasoning|thought') as reasoning,
        -- The keys are meant to be disjoint. Their excess over the total shows what was counted twice.
        prompt + completion - matching(counts, '^total(_tokens)?$') as excess
    from detailed
)

select
    source_id,
    line_hash,
    line,
    coalesce(in_trace, o.id) as trace_id,
    if(in_trace is null, 'trace', o.id) as span_id,
    if(in_trace is null, null, first_given([o.parentObservationId, o.parent_observation_id, 'trace']))
        as parent_id,
    null::varchar as id,
    coalesce(o.startTime, o.start_time) as ts,
    first_given([o.model, o.providedModelName, o.provided_model_name]) as model,
    case
        when regexp_matches(details, '":(?:[^\dn]|\d+\.0*[1-9])')
            then json_object('usageDetails_tokens', regexp_extract(details, '":([^\dn][^,}]*|\d+\.\d+)', 1))
        when prompt + completion > 0 then to_json({
            prompt_tokens: prompt - if(excess in (reads + writes, reads + writes + reasoning), reads + writes, 0),
            completion_tokens: completion - if(excess in (reasoning, reads + writes + reasoning), reasoning, 0),
            prompt_tokens_details: {
                cached_tokens: reads, cache_write_tokens: writes,
                audio_tokens: matching(counts, '^input_audio')
            },
            cache_creation: {ephemeral_1h_input_tokens: matching(counts, '1h')},
            completion_tokens_details: {audio_tokens: matching(counts, '^output_audio')}
        })
        when model is not null and o.type in ('GENERATION', 'EMBEDDING') then 'null'
    end as usage,
    if(o.level = 'ERROR', 'error', null) as status,
    o.name as step,
    json_merge_patch(
        json_strip_nulls(to_json({
            conversation_id: first_given([o.sessionId, o.session_id]),
            tenant: first_given([o.userId, o.user_id]),
            journey: first_given([if(in_trace is null, o.name, null), o.traceName, o.trace_name]),
            tags: labels_as_tags(unwrapped(o.tags))
        })),
        our_fields(unwrapped(o.metadata))
    ) as labels
from summed
