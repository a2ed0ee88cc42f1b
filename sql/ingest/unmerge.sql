-- Take the calls whose id is in `collided` out of `calls`; `copies` keeps each sighting.
insert into copies from calls semi join collided using (id_hash) where twin = 0;

insert into changed
select ts, conversation_id, turn, step, job, operation_id
from calls semi join collided using (id_hash)
where source_id < getvariable('first_source');

delete from calls where id_hash in (from collided);

select distinct provider, model from copies semi join collided using (id_hash)
