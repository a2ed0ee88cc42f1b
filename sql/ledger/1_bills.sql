-- What the bills said. Nothing is overwritten: `bill_claims` says which rows are in force.

-- One row per file.
create table bill_files (
    source_id integer not null,
    export_id integer not null,  -- shared by the parts of one export; the latest that it was in
    is_pulled boolean not null,
    is_forced boolean not null  -- loaded with --replace
);

-- One row per cell that a file speaks for, even to say that it is empty, and edition of that cell.
-- A cell is all the columns from `provider` to `last_day`. Its highest edition stands.
create table bill_claims (
    source_id integer not null,
    claim integer not null,
    edition integer not null,  -- negative for an earlier state that arrived late
    is_covered boolean not null,  -- false for a late charge that lies outside its invoice's month
    provider varchar not null,
    account varchar,  -- as the user named it
    organization varchar,  -- as the provider named it
    format varchar not null,
    grain integer not null,  -- model 8 + token type 4 + workspace 2 + API key 1; 16 by request
    portion varchar,  -- completions, embeddings or an invoice's month; null for everything
    measure varchar not null,  -- tokens or usd
    charge varchar not null,  -- usage, tax, credit or fee
    workspace varchar,
    first_day date not null,
    last_day date not null
);

-- One row per claim and line, summed over the day; or per request, where a bill lists them.
create table bill_rows (
    source_id integer not null,
    claim integer not null,
    lines integer not null,  -- how many lines of the file it stands for
    request_id varchar,
    first_at timestamp not null,  -- the span that was summed, in the billing timezone
    last_at timestamp not null,
    raw_model varchar,
    line_item varchar,
    api_key varchar,
    detail varchar,  -- what it is grouped by, and a digest of that, where pages break inside a day
    charge_type varchar not null,
    token_type varchar,
    includes varchar,
    unit varchar,
    service_tier varchar,
    region varchar,
    prompt_above bigint,
    tokens bigint,
    uses bigint,
    usd decimal(38, 18),
    rounding_usd decimal(38, 18)
);

-- The three tables below follow from those above, and are rebuilt whenever a bill comes or goes.

-- One row per line in force and day. See `billed`.
create table settled_rows (
    source_id integer not null,
    provider varchar not null,
    account varchar,
    workspace varchar,
    first_day date not null,
    last_day date not null,
    raw_model varchar,
    line_item varchar,
    api_key varchar,
    charge_type varchar not null,
    token_type varchar,
    includes varchar,
    unit varchar,
    service_tier varchar,
    region varchar,
    prompt_above bigint,
    tokens bigint,
    uses bigint,
    usd decimal(38, 18),
    rounding_usd decimal(38, 18)
);

-- One row per file in force and day or month of usage that it covers. See `bill_coverage`.
create table settled_coverage (
    source_id integer not null,
    provider varchar not null,
    account varchar,
    measure varchar not null,
    portion varchar,
    first_day date not null,
    last_day date not null
);

-- See `bill_disagreements`.
create table settled_disagreements (
    provider varchar not null,
    account varchar,
    measure varchar not null,
    charge_type varchar not null,
    first_day date not null,
    last_day date not null,
    used_source_id integer not null,
    used decimal(38, 18) not null,
    other_source_id integer not null,
    other decimal(38, 18) not null
);
