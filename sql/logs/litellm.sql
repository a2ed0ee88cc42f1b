-- One row per LiteLLM logging payload or spend log row that reached a provider.
with parsed as (
    select
        source_id,
        line,
        from_json(line, '{
            "id": "varchar", "request_id": "varchar", "trace_id": "varchar", "session_id": "varchar",
            "startTime": "varchar", "model": "varchar", "model_group": "varchar",
            "custom_llm_provider": "varchar", "call_type": "varchar", "status": "varchar",
            "cache_hit": "varchar", "prompt_tokens": "json", "completion_tokens": "json",
            "end_user": "varchar", "team_id": "varchar", "organization_id": "varchar",
            "user": "varchar", "request_tags": "json", "metadata": "json",
            "response": {"model": "varchar", "service_tier": "varchar", "usage": "json"}
        }') as p
    from lines
),

with_metadata as (
    select
        *,
        from_json(unwrapped(p.metadata), '{
            "usage_object": "json", "spend_logs_metadata": "json", "requester_metadata": "json",
            "attempted_retries": "integer", "status": "varchar", "user_api_key_team_id": "varchar",
            "user_api_key_org_id": "varchar", "user_api_key_user_id": "varchar"
        }') as m
    from parsed
),

with_usage as (
    select
        *,
        coalesce(
            nullif(m.usage_object, '{}'),
            p.response.usage,
            json_object('prompt_tokens', p.prompt_tokens, 'completion_tokens', p.completion_tokens)
        ) as block
    from with_metadata
)

select
    source_id,
    line,
    coalesce(p.request_id, p.id) as id,
    p.startTime as ts,
    p.custom_llm_provider as provider,
    coalesce(nullif(p.model, ''), p.model_group) as model,
    case
        -- LiteLLM writes zeroes where it got no usage.
        when not regexp_matches(block, 'tokens":"?[^0n]') then 'null'
        -- A retrieved batch is one row for all its requests.
        when contains(p.call_type, 'batch') then json_merge_patch(block, '{"is_sum": true}')
        else block
    end as usage,
    if(contains(p.call_type, 'batch'), 'batch', p.response.service_tier) as service_tier,
    coalesce(nullif(p.status, ''), m.status) as status,
    p.session_id as conversation_id,
    first_given([
        p.end_user, p.team_id, m.user_api_key_team_id, p.organization_id, m.user_api_key_org_id,
        p.user, m.user_api_key_user_id
    ]) as tenant,
    p.model_group as step,
    p.trace_id as operation_id,
    if(p.trace_id is null, m.attempted_retries + 1, null) as attempt,
    labels_as_tags(unwrapped(p.request_tags)) as tags,
    json_merge_patch(coalesce(m.requester_metadata, '{}'), coalesce(m.spend_logs_metadata, '{}'))
        as metadata
from with_usage
where lower(p.cache_hit) is distinct from 'true'  -- LiteLLM's own cache answered
    and not coalesce(regexp_matches(p.call_type, 'batch|file|mcp') and usage = 'null', false)
