-- One row per OpenTelemetry span, by the GenAI or the OpenInference conventions. Its `line`, which
-- --map reads, is its attributes and name.
with resources as (
    select source_id, hash(line) as line_hash, line is null as is_broken, unnest(coalesce(from_json(
        coalesce(line -> '$.resourceSpans', line -> '$.batches'),
        '[{"resource": {"attributes": "json"}, "scopeSpans": [{"spans": ["json"]}],
            "instrumentationLibrarySpans": [{"spans": ["json"]}]}]'
    ), [null])) as r
    from lines
),

listed as (
    select * exclude (r), r.resource.attributes as shared, unnest(coalesce(
        flatten([scope.spans for scope in coalesce(r.scopeSpans, r.instrumentationLibrarySpans)]),
        [null]
    )) as span
    from resources
),

parsed as (
    select
        * exclude (span),
        from_json(span, '{
            "traceId": "varchar", "spanId": "varchar", "parentSpanId": "varchar", "name": "varchar",
            "startTimeUnixNano": "varchar", "status": {"code": "varchar"}, "attributes": "json"
        }') as s
    from listed
),

flattened as (
    select
        * exclude (shared),
        json_merge_patch(
            json_object('name', s.name), otel_attributes(shared), otel_attributes(s.attributes)
        ) as line
    from parsed
),

named as (
    select
        * exclude (line),
        if(is_broken, null, line) as line,
        from_json(line, '"map(varchar, varchar)"') as a
    from flattened
),

counted as (
    select
        *,
        token_count(a, ['input_tokens', 'prompt_tokens'], 'prompt') as prompt,
        token_count(a, ['output_tokens', 'completion_tokens'], 'completion')
            as completion,
        token_count(a, [
            'cache_read.input_tokens', 'cache_read_input_tokens', 'cache_read_tokens',
            'details.cache_read_tokens', 'input_tokens.cached'
        ], 'prompt_details.cache_read') as reads,
        token_count(a, [
            'cache_creation.input_tokens', 'cache_write.input_tokens', 'cache_creation_input_tokens',
            'cache_write_tokens', 'details.cache_write_tokens'
        ], 'prompt_details.cache_write') as writes,
        -- The input count should hold the cache. A larger cache proves that it does not.
        total_of([try_cast(reads as bigint), try_cast(writes as bigint)])
            > try_cast(prompt as bigint) as is_cache_apart
    from named
)

select
    source_id,
    line_hash,
    line,
    s.traceId as trace_id,
    s.spanId as span_id,
    s.parentSpanId as parent_id,
    a['gen_ai.response.id'] as id,
    s.startTimeUnixNano as ts,
    first_given([
        p for p in [a['gen_ai.provider.name'], a['llm.provider'], a['gen_ai.system'], a['llm.system']]
        if lower(p) not in ('langchain', '_other', 'gcp.vertex.agent', 'unknown')
    ]) as provider,
    first_given([
        a['gen_ai.response.model'], a['llm.model_name'], a['embedding.model_name'],
        a['gen_ai.request.model']
    ]) as model,
    case
        when coalesce(prompt, completion) is not null then object_of({
            input_tokens: if(is_cache_apart, prompt, null),
            prompt_tokens: if(is_cache_apart, null, prompt),
            completion_tokens: completion,
            cache_read_tokens: reads,
            cache_write_tokens: writes,
            total_tokens: coalesce(a['llm.token_count.total'], a['llm.usage.total_tokens']),
            prompt_tokens_details: if(
                is_cache_apart, null, object_of({audio_tokens: a['llm.token_count.prompt_details.audio']})
            ),
            completion_tokens_details:
                object_of({audio_tokens: a['llm.token_count.completion_details.audio']})
        })
        when model is not null and list_has_any(
            [a['gen_ai.operation.name'], a['llm.request.type'], a['openinference.span.kind']],
            ['chat', 'text_completion', 'generate_content', 'embeddings', 'LLM', 'EMBEDDING']
        ) then 'null'
    end as usage,
    coalesce(a['openai.response.service_tier'], a['gen_ai.openai.response.service_tier'])
        as service_tier,
    if(s.status.code in ('2', 'STATUS_CODE_ERROR'), 'error', null) as status,
    s.name as step,
    json_merge_patch(
        json_strip_nulls(to_json({
            conversation_id: first_given([a['gen_ai.conversation.id'], a['session.id']]),
            tenant: first_given([a['user.id'], a['enduser.id']]),
            journey: a['gen_ai.workflow.name'],
            step: a['gen_ai.agent.name'],
            tags: labels_as_tags(unwrapped(line -> '$."tag.tags"'))
        })),
        our_fields(unwrapped(line -> '$.metadata'))
    ) as labels
from counted
