-- Compute again the chains, conversations and quarter hours that `changed` touches.

create or replace temp table changed_chains as
select distinct chain_of(operation_id, job, conversation_id, turn, step) as chain from changed;

create or replace temp table changed_conversations as
select distinct conversation_id from changed where conversation_id is not null;

-- The calls that share a conversation, an operation or a job with a changed one.
create or replace temp table related as
select id, id_hash, twin, ts, model, input_tokens, conversation_id, turn, journey, step, job,
    operation_id, attempt, status
from calls
where rowid in (
    select rowid from calls semi join changed_conversations using (conversation_id)
    union all
    select rowid from calls semi join changed using (operation_id)
    union all
    select rowid from calls semi join changed using (job) where operation_id is null
);

create or replace temp table now_retried as
from retried_among('related') semi join changed_chains using (chain);

create or replace temp table now_inherited as
from inherited_among('related') semi join changed_conversations using (conversation_id);

-- A late retry or journey changes calls that were stored before.
insert into changed by name
with was_retried as (from cache.retried semi join changed_chains using (chain)),
was_inherited as (from cache.inherited semi join changed_conversations using (conversation_id))
select ts, conversation_id from (from was_retried except from now_retried)
union all select ts, conversation_id from (from now_retried except from was_retried)
union all select ts, conversation_id from (from was_inherited except from now_inherited)
union all select ts, conversation_id from (from now_inherited except from was_inherited);

delete from cache.retried where chain in (from changed_chains);
insert into cache.retried from now_retried;
delete from cache.inherited where conversation_id in (from changed_conversations);
insert into cache.inherited from now_inherited;

create or replace temp table changed_slots as
select distinct slot_of(ts) as slot from changed where ts is not null;
set variable first_slot = (select min(slot) from changed_slots);
set variable last_slot = (select max(slot) from changed_slots);

delete from cache.usage where slot in (from changed_slots);
insert into cache.usage
with slot_calls as not materialized (
    from calls
    where ts >= getvariable('first_slot') and ts < getvariable('last_slot') + interval 15 minute
        and slot_of(ts) in (from changed_slots)
)
from usage_among('slot_calls');
