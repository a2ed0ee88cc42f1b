-- What was read. Instants throughout the ledger are UTC.

create table ledger_format (version integer not null);
insert into ledger_format values (0);

create sequence source_ids;

-- One row per reading of a file. The readings of a log that was renamed, compressed or grown share
-- a root, and each holds only the lines that lay beyond the ones before it.
create table sources (
    source_id integer not null,
    path varchar not null,
    kind varchar not null,  -- log or bill
    format varchar not null,
    options varchar not null,  -- the mapping and settings that it was read with
    head varchar,  -- digest of a log's first line
    digest varchar not null,  -- of its first `bytes` bytes, decompressed
    bytes bigint not null,
    records bigint not null,  -- the calls, outcomes or bill rows in those bytes
    loaded_at timestamp not null,
    root_id integer,
    writer varchar,  -- the same for logs that begin alike, and so come from one server
    stamp varchar  -- size and times on disk, to skip an unchanged file unread
);

-- One row per line that did not load. Its text is never kept.
create table rejected_lines (
    source_id integer not null,
    line bigint not null,
    reason varchar not null
);
