-- One row per whole provider response, alone or in a line of batch results. Our own fields may
-- stand beside the provider's.
with unwrapped as (
    select
        *,
        json_exists(line, '$.custom_id') as is_batch,
        from_json(if(is_batch, coalesce(line -> '$.response.body', line -> '$.result.message'), line), '{
            "id": "varchar", "responseId": "varchar", "response_id": "varchar", "object": "varchar",
            "created": "varchar", "created_at": "varchar", "createTime": "varchar",
            "create_time": "varchar", "model": "varchar", "modelVersion": "varchar",
            "model_version": "varchar", "usage": "json", "usageMetadata": "json",
            "usage_metadata": "json", "service_tier": "varchar", "status": "varchar",
            "stopReason": "varchar", "prompt_filter_results": "varchar", "user": "varchar",
            "safety_identifier": "varchar", "conversation": {"id": "varchar"}, "metadata": "json",
            "tool_usage": "json", "output": [{"type": "varchar", "action": {"type": "varchar"}}]
        }') as r
    from events
)

select
    * exclude (r, is_batch) replace (
        coalesce(r.id, r.responseId, r.response_id) as id,
        coalesce(ts, r.created, r.created_at, r.createTime, r.create_time) as ts,
        coalesce(r.model, r.modelVersion, r.model_version) as model,
        -- OpenRouter's `provider` is who served the call; OpenRouter bills it.
        if(starts_with(r.id, 'gen-'), 'openrouter', coalesce(provider, case
            when r.stopReason is not null then 'aws'
            when r.prompt_filter_results is not null then 'azure'
            when coalesce(r.createTime, r.create_time) is not null then 'vertex_ai'
            else claude_reseller(r.id)
        end)) as provider,
        coalesce(r.usage, r.usageMetadata, r.usage_metadata, usage) as usage,
        if(is_batch, 'batch', service_tier) as service_tier,
        if(status in ('incomplete', 'cancelled'), null, status) as status,
        coalesce(conversation_id, r.conversation.id) as conversation_id,
        coalesce(tenant, r.user, r.safety_identifier) as tenant,
        coalesce(tags, r.metadata) as tags,
        -- Before `tool_usage` existed, the calls in the output were the only record of these fees.
        if(len(r.output) > 0, json_merge_patch(to_json({
            web_search: {num_requests: len([
                o for o in r.output
                if o.type = 'web_search_call' and coalesce(o.action.type, 'search') = 'search'
            ])},
            file_search: {num_requests: len([o for o in r.output if o.type = 'file_search_call'])},
            image_gen: {num_requests: len([o for o in r.output if o.type = 'image_generation_call'])}
        }), coalesce(r.tool_usage, '{}')), r.tool_usage) as tool_usage
    ),
    r.metadata
from unwrapped
-- Not calls: a stream's chunks before the last, a poll of a running response, a failed batch item.
where r.usage is not null or not coalesce(
    r.object = 'chat.completion.chunk' or r.status in ('queued', 'in_progress') or is_batch, false
)
