-- Anthropic's `iterations`: the passes of one call. The top-level counts leave out compaction,
-- advisors, and an attempt that a fallback replaced, which is billed if it produced output.

create or replace temp macro pass_of(i, answered_by, hour) as {
    role: case
        when i.type = 'compaction' then 'added'
        when i.type = 'advisormessage' then 'other'
        when i.type = 'message' and i.model <> answered_by then if(i.outputtokens > 0, 'other', null)
        else 'inside'
    end,
    model: coalesce(i.model, 'unknown'),
    input_tokens: coalesce(i.inputtokens, 0),
    cache_read_tokens: coalesce(i.cachereadinputtokens, 0),
    cache_write_tokens: coalesce(i.cachecreationinputtokens, hour) - hour,
    cache_write_1h_tokens: hour,
    output_tokens: coalesce(i.outputtokens, 0),
    prompt_tokens: total_of([i.inputtokens, i.cachereadinputtokens, i.cachecreationinputtokens])
};

create or replace temp macro answering_model(iterations) as
[
    i.model for i in from_json(iterations, '[{"type": "varchar", "model": "varchar"}]')
    if i.type = 'fallbackmessage'
][-1];

create or replace temp macro passes_in(iterations) as [
    pass_of(i, answering_model(iterations), coalesce(i.cachecreation.ephemeral1hinputtokens, 0))
    for i in from_json(iterations, '[{
        "type": "varchar", "model": "varchar", "inputtokens": "bigint", "outputtokens": "bigint",
        "cachereadinputtokens": "bigint", "cachecreationinputtokens": "bigint",
        "cachecreation": {"ephemeral1hinputtokens": "bigint"}
    }]')
];

create or replace temp macro added(passes, count) as
if(passes is null, 0, total_of([p[count] for p in passes if p.role = 'added']));

create or replace temp macro served(passes, name, count) as
[p[count] for p in passes if p.role = 'other' and p.model = name];

create or replace temp macro other_models_in(passes) as
to_json(nullif([
    {
        model: name,
        input_tokens: total_of(served(passes, name, 'input_tokens')),
        cache_read_tokens: total_of(served(passes, name, 'cache_read_tokens')),
        cache_write_tokens: total_of(served(passes, name, 'cache_write_tokens')),
        cache_write_1h_tokens: total_of(served(passes, name, 'cache_write_1h_tokens')),
        output_tokens: total_of(served(passes, name, 'output_tokens')),
        prompt_tokens: list_max(served(passes, name, 'prompt_tokens'))
    }
    for name in list_sort(list_distinct([p.model for p in passes if p.role = 'other']))
], []));
