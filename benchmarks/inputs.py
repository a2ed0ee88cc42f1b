"""Large inputs for speed.py: one stream of traffic, written in each format that ccost reads."""

from pathlib import Path

import duckdb

# Calls `first` to `last` of a support bot that makes `per_day` of them: 6 to a conversation,
# 2% retried, 3% in a job, and some logged before their journey was known.
TRAFFIC = """
create macro pick(n, salt, size) as (hash(n, salt) % size)::integer;
create macro traffic(first, last, per_day) as table
select
    n,
    'req_' || md5(n::varchar)[:24] as id,
    timestamp '2026-11-01' + to_milliseconds(n * 86400000 // per_day) as "at",
    strftime("at", '%Y-%m-%dT%H:%M:%S.%gZ') as ts,
    (n // 240) * 40 + n % 40 as talk,  -- 40 conversations are open at a time
    n % 240 // 40 as place,
    pick(talk, 'job', 33) = 0 as is_job,
    pick(talk, 'retry', 8) = 0 and place = 3 as is_retry,
    if(is_retry, 2, place) as stage,
    ['classify', 'retrieve', 'rerank', 'answer', 'check', 'summarise'][stage + 1] as step,
    if(stage = 3, 'claude-sonnet-4-6', 'claude-haiku-4-5') as model,
    'conv_' || md5(talk::varchar)[:12] as conversation_id,
    if(place = 0 and pick(talk, 'early', 4) = 0, null,
        ['second-copy', 'refund', 'order-status', 'cancel', 'address', 'complaint']
        [pick(talk, 'journey', 6) + 1]) as journey,
    'tenant-' || pick(talk, 'tenant', 50) as tenant,
    200 + pick(n, 'in', 3000) as input,
    20 + pick(n, 'out', 600) as output,
    if(place = 0, 0, 4000) as reads,
    if(place = 0, 4000, 0) as writes
from range(first, last) as calls(n);
create macro prose(n, size) as
repeat(md5(n::varchar) || ' a "quoted" word, then a new line.' || chr(10), size // 68);
create macro attribute(key, value) as {key: key, value: {stringValue: value::varchar}};
"""
ANTHROPIC_USAGE = """{
    input_tokens: input, cache_creation_input_tokens: writes, cache_read_input_tokens: reads,
    cache_creation: {ephemeral_5m_input_tokens: writes, ephemeral_1h_input_tokens: 0},
    output_tokens: output, service_tier: 'standard'
}"""
OPENAI_USAGE = """{
    prompt_tokens: input + reads, completion_tokens: output, total_tokens: input + reads + output,
    prompt_tokens_details: {cached_tokens: reads, audio_tokens: 0},
    completion_tokens_details: {reasoning_tokens: 0, audio_tokens: 0}
}"""
EVENT = """json_strip_nulls(to_json({
    id: id, ts: ts, provider: 'anthropic', model: model,
    conversation_id: if(is_job, null, conversation_id), job: if(is_job, 'evals', null),
    turn: stage, tenant: tenant, journey: journey, step: step, attempt: 1 + is_retry::integer,
    outcome: if(place = 5, ['resolved', 'resolved', 'handoff'][pick(talk, 'end', 3) + 1], null),
    usage: {
        input_tokens: input, output_tokens: output, cache_read_tokens: reads,
        cache_write_tokens: writes
    }
}))"""
LINES = {
    "events": EVENT,
    "events without ids": f"""json_merge_patch({EVENT}, '{{"id": null}}')""",
    "events, 10% bad": f"if(n % 10 = 9, left({EVENT}, 200), {EVENT}::varchar)",
    "events with tags and context": f"""json_merge_patch({EVENT}, to_json({{
        tags: {{release: 'r' || n // 50000}},
        context: {{system: 3000, tools: 1000, working_memory: 200, retrieval: input - 200}}
    }}))""",
    "events with Anthropic usage": f"""json_merge_patch(
        {EVENT}, '{{"usage": null}}', to_json({{usage: {ANTHROPIC_USAGE}}})
    )""",
    "OpenAI responses": f"""to_json({{
        id: id, object: 'chat.completion', created: epoch("at")::bigint, model: 'gpt-4o-mini',
        choices: [{{message: {{role: 'assistant', content: prose(n, output)}}}}],
        usage: {OPENAI_USAGE}, service_tier: 'default'
    }})""",
    "LiteLLM": f"""to_json({{
        request_id: id, call_type: 'acompletion', startTime: ts, model: 'gpt-4o-mini',
        model_group: step, custom_llm_provider: 'openai', session_id: conversation_id,
        end_user: tenant, prompt_tokens: input + reads, completion_tokens: output,
        cache_hit: 'None', status: 'success', request_tags: ['env:prod'],
        metadata: {{usage_object: {OPENAI_USAGE}}}
    }})""",
    "Bedrock": f"""to_json({{
        schemaType: 'ModelInvocationLog', timestamp: ts, requestId: id, region: 'us-east-1',
        modelId: 'us.anthropic.claude-haiku-4-5-20251001-v1:0',
        requestMetadata: {{conversation_id: conversation_id, step: step}},
        input: {{inputTokenCount: input, inputBodyJson: {{prompt: prose(n, 600)}}}},
        output: {{outputTokenCount: output, outputBodyJson: {{usage: {ANTHROPIC_USAGE}}}}}
    }})""",
    "OpenTelemetry": """to_json({resourceSpans: [{scopeSpans: [{spans: [{
        traceId: md5(talk::varchar), spanId: id[5:20], parentSpanId: conversation_id, name: step,
        startTimeUnixNano: epoch_ns("at")::varchar,
        attributes: [
            attribute('gen_ai.provider.name', 'anthropic'), attribute('gen_ai.response.id', id),
            attribute('gen_ai.request.model', model), attribute('gen_ai.operation.name', 'chat'),
            attribute('gen_ai.conversation.id', conversation_id),
            attribute('gen_ai.usage.input_tokens', input + reads),
            attribute('gen_ai.usage.cache_read.input_tokens', reads),
            attribute('gen_ai.usage.output_tokens', output)
        ]
    }]}]}]})""",
    "Langfuse": """to_json({
        id: id, traceId: md5(talk::varchar), parentObservationId: null, type: 'GENERATION',
        name: step, startTime: ts, model: model, sessionId: conversation_id, userId: tenant,
        usageDetails: {
            input: input, input_cache_read: reads, output: output, total: input + reads + output
        },
        output: prose(n, output)
    })""",
}
# A response is two rows, of which the first has too few output tokens, and then a tool's result.
TRANSCRIPT = f"""
select n // $per_file as file, unnest([
    json_merge_patch(common, to_json({{type: 'assistant', requestId: id, message: message}}),
        '{{"message": {{"usage": {{"output_tokens": 3}}}}}}'),
    json_merge_patch(common, to_json({{type: 'assistant', requestId: id, message: message}})),
    json_merge_patch(common, to_json({{type: 'user', message: {{role: 'user', content: [
        {{type: 'tool_result', content: prose(n, $result_bytes * (1 + pick(n, 'size', 19)) // 10)}}
    ]}}}}))
]) as line
from (
    select *,
        to_json({{
            parentUuid: md5(id), isSidechain: false, cwd: '/src/app', version: '2.1.0',
            sessionId: md5((n // $per_file)::varchar), gitBranch: 'main', uuid: md5(ts),
            timestamp: ts
        }}) as common,
        {{
            id: 'msg' || id[4:], type: 'message', role: 'assistant', model: model,
            content: [{{type: 'text', text: prose(n, 2 * output)}}], usage: {ANTHROPIC_USAGE}
        }} as message
    from traffic(0, $calls, $calls // 30)
)"""
RAW = "(format csv, header false, quote '', delimiter e'\\x01')"


def _run(query, **values):
    db = duckdb.connect()
    db.execute("set enable_progress_bar = false;" + TRAFFIC)
    return db.execute(query, values)


def log(path, first, last, per_day, kind="events"):
    source = f"traffic({first}, {last}, {per_day})"
    _run(f"copy (select {LINES[kind]} from {source}) to '{path}' {RAW}")


def table(path, calls):
    """Events as CSV or Parquet, by the path's ending."""
    _run(f"""copy (
        select id, ts, model, conversation_id, journey, step, tenant, input as input_tokens,
            output as output_tokens, reads as cache_read_tokens, writes as cache_write_tokens
        from traffic(0, {calls}, {calls // 30})
    ) to '{path}'""")


def bill(path, calls, per_day):
    """At list prices: $1 and $5 for Haiku, $3 and $15 for Sonnet."""
    _run(f"""copy (
        with days as (
            select "at"::date as date, 'anthropic' as provider, model, sum(input) as input,
                sum(output) as output, sum(reads) as cache_read, sum(writes) as cache_write
            from traffic(0, {calls}, {per_day}) group by all
        )
        select *, tokens * if(contains(model, 'haiku'), 0.000001, 0.000003) * case token_type
            when 'input' then 1 when 'output' then 5 when 'cache_read' then 0.1 else 1.25
        end as amount_usd
        from (unpivot days on input, output, cache_read, cache_write
            into name token_type value tokens)
    ) to '{path}'""")


def cloud_bill(path, rows):
    """An AWS Cost and Usage Report in which one row in five is Bedrock's."""
    _run(f"""copy (
        select
            id as identity_line_item_id, '2026-11-01T00:00:00Z' as bill_billing_period_start_date,
            '111122223333' as line_item_usage_account_id, 'Usage' as line_item_line_item_type,
            strftime("at", '%Y-%m-%dT%H:00:00Z') as line_item_usage_start_date,
            if(n % 5 = 0, 'AmazonBedrock', 'AmazonEC2') as line_item_product_code,
            if(n % 5 = 0, 'USE1-NovaLite-input-tokens', 'BoxUsage:m5') as line_item_usage_type,
            input * 0.001 as line_item_usage_amount, 'USD' as line_item_currency_code,
            input * 0.00000006 as line_item_unblended_cost, '1K tokens' as pricing_unit,
            tenant as line_item_resource_id
        from traffic(0, {rows}, {rows // 30})
    ) to '{path}'""")


def transcripts(folder, files, per_file, result_bytes):
    Path(folder, "projects/app").mkdir(parents=True)
    calls = files * per_file
    rows = _run(TRANSCRIPT, calls=calls, per_file=per_file, result_bytes=result_bytes)
    while lines := rows.fetchmany(3 * per_file):
        text = "".join(f"{line}\n" for _, line in lines)
        Path(folder, f"projects/app/{lines[0][0]}.jsonl").write_text(text)


def tiny_files(folder, files):
    Path(folder).mkdir()
    rows = _run(f"select n, {EVENT} from traffic(0, {files}, {files // 30})")
    for number, line in rows.fetchall():
        Path(folder, f"{number}.jsonl").write_text(f"{line}\n")
