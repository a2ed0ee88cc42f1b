-- What several adapters, or several lines of one, have in common.

create or replace temp macro first_given(texts) as [t for t in texts if t <> ''][1];

-- Claude's message ids name the cloud that served, and bills, the call.
create or replace temp macro claude_reseller(id) as
case when starts_with(id, 'msg_bdrk_') then 'aws' when starts_with(id, 'msg_vrtx_') then 'vertex_ai' end;

-- The keys of an app's own metadata that are named like our labels. The rest may be any text.
create or replace temp macro our_fields(metadata) as
coalesce(object_of(from_json(metadata, '{
    "conversation_id": "varchar", "turn": "varchar", "journey": "varchar", "step": "varchar",
    "job": "varchar", "tenant": "varchar", "channel": "varchar", "outcome": "varchar"
}')), '{}');

create or replace temp macro matching(counts, pattern) as
total_of([c.value for c in counts if regexp_matches(c.key, pattern)]);

-- OTLP's list of typed pairs as one object. Long values are prompts, which nothing reads.
create or replace temp macro otel_attributes(attributes) as
coalesce('{' || array_to_string([
    to_json(a.key) || ':' || coalesce(
        a.value.stringValue, a.value.intValue, a.value.doubleValue, a.value.boolValue,
        to_json([v.stringValue for v in a.value.arrayValue.values]), 'null'
    )
    for a in from_json(attributes, '[{"key": "varchar", "value": {
        "stringValue": "json", "intValue": "json", "doubleValue": "json", "boolValue": "json",
        "arrayValue": {"values": [{"stringValue": "varchar"}]}
    }}]')
    if coalesce(strlen(a.value.stringValue), 0) < 4000 and not contains(a.key, '_messages.')
], ',') || '}', '{}')::json;

create or replace temp macro token_count(attributes, gen_ai_names, openinference_name) as
coalesce(
    first_given([attributes['gen_ai.usage.' || name] for name in gen_ai_names]),
    attributes['llm.token_count.' || openinference_name]
);
