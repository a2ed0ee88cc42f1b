-- Take out the calls and outcomes of the sources in `doomed`. What is left of a call that other
-- sources also held goes to `collided`, to be merged again.
set variable first_source = 2147483647;

create or replace temp table collided as
select distinct id_hash from copies where source_id in (from doomed);

insert into changed
select ts, conversation_id, turn, step, job, operation_id from calls where source_id in (from doomed);

insert into changed by name select conversation_id from outcomes where source_id in (from doomed);

delete from calls where source_id in (from doomed);
delete from copies where source_id in (from doomed);
delete from span_links where source_id in (from doomed);
delete from outcomes where source_id in (from doomed);
delete from rejected_lines where source_id in (from doomed);
delete from sources where source_id in (from doomed);
