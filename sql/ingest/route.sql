-- Move the outcomes and bad lines among the new rows of `calls` to their places, and find the ids
-- that the ledger now holds more than once.

create or replace temp view arrived as
select rowid as position, * from calls where source_id >= getvariable('first_source');

create or replace temp table tally as
select
    source_id,
    count(*) filter (kind <> bad_line()) as records,
    count(*) filter (kind = bad_line()) as rejected
from arrived
group by source_id;

create or replace temp table bad_lines as
select distinct source_id, id::ubigint as line_hash, status as reason
from arrived
where kind = bad_line();

insert into outcomes by name
select source_id, position, conversation_id, journey, outcome, ts
from arrived
where kind = outcome_line();

insert into changed by name select conversation_id from arrived where kind = outcome_line();

delete from calls where source_id >= getvariable('first_source') and kind >= outcome_line();

create or replace temp table collided as
select id_hash from arrived group by id_hash having count(*) > 1
union
select id_hash from calls
where source_id < getvariable('first_source') and id_hash in (select id_hash from arrived);
