-- One row of `calls` for each row of `counted`: a call, an outcome, or a bad line with its reason
-- in `status`. Nothing is coerced: a value is read as it stands or the line is rejected.
with typed as (
    select
        * replace (
            if(starts_with(tags, '['), labels_as_tags(tags), unwrapped(tags)) as tags,
            unwrapped(context) as context
        ),
        plausible(coalesce(
            machine_instant(ts), if(ts is null, null, human_instant(ts, getvariable('date_order')))
        )) as instant,
        whole_number(turn) as turn_number,
        whole_number(attempt) as attempt_number,
        case
            when status is null or status in ('ok', 'error') then status
            when regexp_full_match(status, '(?i)ok|success|succeeded|completed|2\d\d') then 'ok'
            when regexp_full_match(status, '(?i)error|failed|failure|timeout|[45]\d\d') then 'error'
        end as known_status,
        model is null and usage is null and outcome is not null as is_outcome
    from counted
),

checked as (
    select *, case
        when line is null then 'not valid JSON'
        when ascii(line) <> ascii('{') and json_type(line) <> 'OBJECT' then 'not a JSON object'
        when is_too_deep(line) then 'nested more than 10,000 levels deep'
        when is_nested(id) or is_nested(provider) or is_nested(model) or is_nested(service_tier)
            or is_nested(region) or is_nested(account) or is_nested(conversation_id)
            or is_nested(journey) or is_nested(step) or is_nested(job) or is_nested(tenant)
            or is_nested(channel) or is_nested(operation_id) or is_nested(outcome)
            then [e.key for e in map_entries(map {
                'id': id, 'provider': provider, 'model': model, 'service_tier': service_tier,
                'region': region, 'account': account, 'conversation_id': conversation_id,
                'journey': journey, 'step': step, 'job': job, 'tenant': tenant, 'channel': channel,
                'operation_id': operation_id, 'outcome': outcome
            }) if is_nested(e.value)][1] || ' must be text, not an object or a list'
        when ts is not null and instant is null then if(
            day_first(ts) <> month_first(ts),
            'ts ' || quoted(ts) || ' could have the day or the month first: use --date-order',
            'ts ' || quoted(ts) || ' is not a time in 2018-2099: write ISO 8601 or Unix time'
        )
        when is_outcome then if(conversation_id is null, 'an outcome needs a conversation_id', null)
        when ts is null then 'ts is missing: add it, or name its field with --map ts=PATH'
        when model is null then 'model is missing: add it, or name its field with --map model=PATH'
        when ascii(model) < 65 and try_cast(model as double) is not null
            or model in ('true', 'false') then 'model must be a name, not ' || quoted(model)
        when turn is not null and turn_number is null
            then 'turn must be a whole number, not ' || quoted(turn)
        when attempt is not null and attempt_number is null
            then 'attempt must be a whole number, not ' || quoted(attempt)
        when status is not null and known_status is null
            then 'status must be ok or error, not ' || quoted(status)
        when tags is not null and (json_type(tags) <> 'OBJECT' or list_has_any(
            json_type(tags, '$.*'), ['OBJECT', 'ARRAY']
        )) then 'tags must be a flat object'
        when context is not null and not regexp_full_match(
            context, '\{(?:"[^"]*":(?:\d{1,10}(?:\.0+)?|"\d{1,10}"|null),?)*\}'
        ) then 'context must hold a whole number of tokens per layer (to ignore it: --set context=)'
        when usage is null then if(
            known_status = 'error',
            null,
            'usage is missing: write "usage": null if it is unknown, or use --map usage=PATH'
        )
        when is_plain and prompt is not null or usage = 'null' then null
        when not starts_with(usage, '{') then 'usage must be an object of token counts'
        when regexp_matches(usage, bad_count()) then format(
            '{} must be a whole number from 0 to 9,999,999,999, not {}',
            regexp_extract(usage, bad_count(), 1), quoted(regexp_extract(usage, bad_count(), 2))
        )
        when not has_counts then if(
            known_status = 'error' and not regexp_matches(usage, '":"?[1-9]'),
            null,
            'usage has no count that ccost knows: name them with --map usage.input_tokens=PATH'
        )
        when prompt is null and regexp_matches(block, '"(?:tokens)?(?:in|prompt)\w*":"?[1-9]')
            or completion is null and output_tokens = 0
                and regexp_matches(block, '"(?:tokens)?(?:out|completion)\w*":"?[1-9]')
            or cached + cache_write_1h_tokens = 0 and not contains(block, '"iterations":[{')
                and regexp_matches(replace(block, 'cachemiss', ''), 'cache\w*":"?[1-9]')
            then 'usage has a count that ccost does not know: name each with --map usage.NAME=PATH'
        when prompt is null and output_tokens > 0
            and input_tokens + cached + cache_write_1h_tokens = 0
            then 'usage has output but no input count: add it, or write "usage": null if it is unknown'
        when input_tokens < 0 then 'usage has more cached tokens than its prompt holds'
        when least(cache_read_tokens, cache_write_tokens) < 0 or extras is not null and (
            contains(extras, ':-')
            or count_of(in_subsets('input', extras)) > input_tokens
            or count_of(in_subsets('cache_read', extras)) > cache_read_tokens
            or count_of(in_subsets('cache_write', extras)) > cache_write_tokens
            or count_of(in_subsets('output', extras)) > output_tokens
        ) then 'usage has details that exceed the count that they are part of'
    end as problem
    from typed
),

identified as (
    select
        * replace (case
            when problem is not null then coalesce(line_hash, hash(line))::varchar
            when id is not null or is_outcome then id
            else md5(json_normalize(line))[:20]
        end as id),
        case
            when problem is not null then bad_line()
            when is_outcome then outcome_line()
            when id is not null then with_id()
            when conversation_id is null and epoch_us(instant) % 1000000 = 0 then any_server()
            else without_id()
        end as kind
    from checked
)

select
    source_id, kind, id, hash(id) as id_hash, 0 as twin, instant as ts, provider, model,
    service_tier, region, account, conversation_id, turn_number as turn, journey, step, job, tenant,
    channel, operation_id, attempt_number as attempt, coalesce(problem, known_status) as status,
    outcome,
    if(has_counts, input_tokens, null) as input_tokens,
    if(has_counts, cache_read_tokens, null) as cache_read_tokens,
    if(has_counts, cache_write_tokens, null) as cache_write_tokens,
    if(has_counts, cache_write_1h_tokens, null) as cache_write_1h_tokens,
    if(has_counts, output_tokens, null) as output_tokens,
    largest_pass_tokens,
    if(has_counts, extras, null) as extras,
    other_models,
    if(problem is null, nullif(tags, '{}'), null) as tags,
    if(problem is null, nullif(context, '{}'), null) as context
from identified
