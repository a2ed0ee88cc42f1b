insert into changed select ts, conversation_id, turn, step, job, operation_id from arrived
