-- One row per assistant row of a Claude Code or Agent SDK transcript. A response spans several
-- rows, which merge by its id. Totals in `result` and `toolUseResult` repeat other rows.
with parsed as (
    select source_id, line, from_json(line, '{
        "type": "varchar", "timestamp": "varchar", "sessionId": "varchar", "session_id": "varchar",
        "isSidechain": "boolean", "parent_tool_use_id": "varchar", "cwd": "varchar",
        "gitBranch": "varchar", "message": {"id": "varchar", "model": "varchar", "usage": "json"},
        "data": {"message": {
            "timestamp": "varchar", "message": {"id": "varchar", "model": "varchar", "usage": "json"}
        }}
    }') as t
    from lines
    where line is null or contains(line, '_tokens')
),

answers as (
    select *, if(t.type = 'progress', t.data.message.message, t.message) as message from parsed
)

select
    source_id,
    line,
    message.id,
    coalesce(t.data.message.timestamp, t.timestamp) as ts,
    coalesce(claude_reseller(message.id), if(starts_with(message.model, 'claude'), 'anthropic', null))
        as provider,
    message.model,
    message.usage,
    coalesce(t.sessionId, t.session_id) as conversation_id,
    if(t.isSidechain or t.type = 'progress' or t.parent_tool_use_id is not null, 'subagent', 'main')
        as step,
    object_of({project: nullif(t.cwd, ''), branch: nullif(t.gitBranch, '')}) as tags
from answers
where line is null
    or t.type in ('assistant', 'progress') and message.usage is not null
        and message.model is distinct from '<synthetic>'
