-- One row per line of our own events and outcomes.
with parsed as (
    select source_id, line, from_json(line, '{
        "id": "varchar", "ts": "varchar", "timestamp": "varchar", "provider": "varchar",
        "model": "varchar", "conversation_id": "varchar", "conversationId": "varchar",
        "turn": "varchar", "journey": "varchar", "step": "varchar", "job": "varchar",
        "tenant": "varchar", "tenantId": "varchar", "tenant_id": "varchar", "channel": "varchar",
        "account": "varchar", "operation_id": "varchar", "operationId": "varchar",
        "attempt": "varchar", "status": "varchar", "outcome": "varchar", "region": "varchar",
        "service_tier": "varchar", "serviceTier": "varchar", "tags": "json", "context": "json",
        "usage": "json", "tool_usage": "json"
    }') as e
    from lines
)

select
    source_id, line, e.id, e.provider, e.model, e.turn, e.journey, e.step, e.job, e.channel,
    e.account, e.attempt, e.status, e.outcome, e.region, e.tags, e.context, e.tool_usage,
    coalesce(e.ts, e.timestamp) as ts,
    coalesce(e.conversation_id, e.conversationId) as conversation_id,
    coalesce(e.tenant, e.tenantId, e.tenant_id) as tenant,
    coalesce(e.operation_id, e.operationId) as operation_id,
    -- Converse writes the tier as {"type": "flex"}.
    coalesce(
        e.service_tier,
        if(is_nested(e.serviceTier), e.serviceTier ->> 'type', e.serviceTier)
    ) as service_tier,
    -- JSON's null says that the usage is unknown; SQL's, that the line left it out.
    coalesce(e.usage, if(e.model is null, null, json_extract(line, '$.usage'))) as usage
from parsed
