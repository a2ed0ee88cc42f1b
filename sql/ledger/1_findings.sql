-- What `ccost check` has reported, and what people said about it.

-- One row per fault, as it was last seen.
create table findings (
    finding_id varchar not null,
    identity varchar not null,  -- its kind and what it concerns; shared by faults at other times
    kind varchar not null,
    provider varchar,
    model varchar,
    step varchar,
    since date,
    last_day date not null,  -- its last bad day, else the last day that a check judged
    has_stopped boolean not null,  -- a clean week has followed
    usd decimal(38, 18),
    count bigint,  -- of calls, else tokens: its size when it has no dollars
    message varchar not null,
    reported_at timestamp,  -- first; null while every attempt to deliver it has failed
    posted_at timestamp  -- last taken by a webhook; an acknowledgement clears it
);

-- One row per acknowledgement. A later one, or `ack --undo`, withdraws it.
create table acknowledgements (
    finding_id varchar not null,
    acknowledged_at timestamp not null,
    reason varchar not null,
    up_to_usd decimal(38, 18),
    up_to_count bigint,  -- with neither limit, it holds for as long as the fault lasts
    withdrawn_at timestamp
);
