-- One row per Bedrock model invocation log record.
with parsed as (
    select
        source_id,
        line,
        from_json(line, '{
            "timestamp": "varchar", "requestId": "varchar", "modelId": "varchar",
            "errorCode": "varchar", "requestMetadata": "json",
            "input": {
                "inputTokenCount": "json", "cacheReadInputTokenCount": "json",
                "cacheWriteInputTokenCount": "json"
            },
            "output": {"outputTokenCount": "json", "outputBodyJson": "json"}
        }') as b
    from lines
),

answered as (
    select
        *,
        b.output.outputBodyJson as body,
        -- The model's own response, or the events of its stream.
        from_json(if(starts_with(body, '['), body, '[' || body || ']'), '[{
            "id": "varchar", "usage": "json", "serviceTier": {"type": "varchar"},
            "message": {"id": "varchar", "usage": "json"}, "metadata": {"usage": "json"},
            "trace": {"promptRouter": {"invokedModelId": "varchar"}}
        }]') as parts
    from parsed
)

select
    source_id,
    line,
    coalesce(first_given([coalesce(p.id, p.message.id) for p in parts]), b.requestId) as id,
    b.timestamp as ts,
    'aws' as provider,
    coalesce(first_given([p.trace.promptRouter.invokedModelId for p in parts]), b.modelId) as model,
    coalesce(
        -- A stream's counts are cumulative: later ones overwrite.
        list_reduce(
            nullif([
                json_strip_nulls(block)
                for block in [coalesce(p.usage, p.message.usage, p.metadata.usage) for p in parts]
                if block is not null
            ], []),
            lambda earlier, later: json_merge_patch(earlier, later)
        ),
        object_of({
            input_tokens: b.input.inputTokenCount,
            output_tokens: b.output.outputTokenCount,
            cache_read_tokens: b.input.cacheReadInputTokenCount,
            cache_write_tokens: b.input.cacheWriteInputTokenCount
        }),
        'null'
    ) as usage,
    first_given([p.serviceTier.type for p in parts]) as service_tier,
    if(b.errorCode <> '', 'error', 'ok') as status,
    b.requestMetadata as tags,
    b.requestMetadata as metadata
from answered
