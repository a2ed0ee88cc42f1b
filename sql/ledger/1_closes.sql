-- Closed months. Nothing here is deleted, and reopening only fills in its two columns.

-- One row per time that a month was closed. At most one of a month's rows is not reopened.
create table closes (
    close_id integer not null,
    month date not null,  -- its first day
    closed_at timestamp not null,
    reason varchar,
    forced_past varchar[] not null,  -- the objections that --force overrode
    record json not null,  -- the report, reconciliation, rates, bills and versions at that moment
    reopened_at timestamp,
    reopen_reason varchar
);

-- One row per close, day, place and figure. See close/figures.sql.
create table closed_figures (
    close_id integer not null,
    day date not null,
    provider varchar,
    model varchar,
    scope varchar,
    job varchar,
    journey varchar,
    step varchar,
    figure varchar not null,
    value decimal(38, 18) not null
);
