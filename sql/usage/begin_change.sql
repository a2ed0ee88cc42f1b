-- One row per call or outcome that a transaction adds, alters or removes.
create or replace temp table changed as
select ts, conversation_id, turn, step, job, operation_id from calls limit 0
