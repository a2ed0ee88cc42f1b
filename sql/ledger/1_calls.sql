-- What the logs said, in tokens. Dollars are worked out when they are asked for.

-- One row per call. Names are as logged, so that a new alias or price needs no second ingest.
create table calls (
    source_id integer,  -- the first source that held it
    kind utinyint,  -- what `id` is; see ingest/macros.sql
    id varchar,
    id_hash ubigint,  -- hash(id); with `twin`, the row's key
    twin integer,  -- 0 if this id was seen once, else numbers the calls merged from its copies
    ts timestamp,
    provider varchar,
    model varchar,
    service_tier varchar,
    region varchar,
    account varchar,
    conversation_id varchar,
    turn integer,
    journey varchar,
    step varchar,
    job varchar,
    tenant varchar,
    channel varchar,
    operation_id varchar,
    attempt integer,
    status varchar,
    outcome varchar,
    input_tokens bigint,  -- the five counts are disjoint, and all null when usage is unknown
    cache_read_tokens bigint,
    cache_write_tokens bigint,
    cache_write_1h_tokens bigint,
    output_tokens bigint,
    largest_pass_tokens bigint,  -- the prompt size, when the counts sum several passes
    extras json,  -- {unit: count} of token subsets and per-use fees
    other_models json,  -- [{model, the five counts}] of passes that another model served
    tags json,
    context json  -- {layer: tokens}
);

-- One row per sighting of a call that was seen more than once, so that a file can be taken out.
create table copies as from calls limit 0;

-- One row per outcome line.
create table outcomes (
    source_id integer not null,
    position bigint not null,  -- orders the lines of a source that give no time
    conversation_id varchar not null,
    journey varchar,
    outcome varchar not null,
    ts timestamp
);

-- One row per span of a trace, so that a parent and its children count once across files.
create table span_links (
    source_id integer not null,
    trace_id varchar not null,
    span_id varchar not null,
    parent_id varchar,
    call_id varchar not null,  -- its `id` in `calls`, if it is a call
    weight utinyint not null,  -- 2 has usage; 1 a call of unknown usage; 0 no call
    labels json  -- what its descendants inherit
);

-- Results that can be computed again from the tables above. Its other tables are made as needed.
create schema cache;
create table cache.recipe as select '' as tokens, '' as dollars;
