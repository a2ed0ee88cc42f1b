-- What was read. Instants throughout the ledger are UTC.

create table ledger_format (version integer not null);
insert into ledger_format values (0);

create sequence source_ids;

-- One row per content: a log that is renamed, compressed or grown stays one source.
create table sources (
    source_id integer not null,
    path varchar not null,  -- where it was last read
    kind varchar not null,  -- log or bill
    format varchar not null,
    options varchar not null,  -- the mapping and settings that it was read with
    head varchar,  -- digest of a log's first line
    digest varchar not null,  -- of its first `bytes` bytes, decompressed
    bytes bigint not null,
    records bigint not null,
    loaded_at timestamp not null
);

-- One row per name under which a source was read.
create table source_paths (
    path varchar not null,
    source_id integer not null,
    stamp varchar,  -- size and times on disk, to skip an unchanged file unread
    digest varchar not null,  -- these three describe the part of the source that this file held
    bytes bigint not null,
    records bigint not null
);

-- One row per line that did not load. Its text is never kept.
create table rejected_lines (
    source_id integer not null,
    record bigint not null,
    line bigint not null,
    reason varchar not null
);
