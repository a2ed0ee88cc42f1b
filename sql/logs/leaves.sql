-- From `spans` to `adapted`: one row per span that is a call. Parents repeat their children's
-- usage, so a span counts only if no descendant does. A trace may be spread over several files.

insert into span_links
select distinct
    source_id, trace_id, span_id, parent_id, coalesce(id, trace_id || '/' || span_id),
    case when usage = 'null' then 1 when usage is not null then 2 else 0 end,
    nullif(labels, '{}')
from spans
where trace_id is not null and span_id is not null;

-- One row per span with usage, known or not, and each of its ancestors, itself included.
create or replace temp table lineage as
with recursive tree as (
    select trace_id, span_id, max(parent_id) as parent_id, max(weight) as weight, max(labels) as labels
    from span_links semi join spans using (trace_id)
    group by trace_id, span_id
),

climb as (
    select span_id as start_id, weight as start_weight, 0 as depth, * from tree where weight > 0
    union all
    select climb.start_id, climb.start_weight, climb.depth + 1, tree.*
    from climb
    join tree on tree.trace_id = climb.trace_id and tree.span_id = climb.parent_id
    where climb.depth < 200 and tree.span_id <> climb.start_id
)

from climb;

create or replace temp table covered as
select distinct trace_id, span_id, trace_id || '/' || span_id as id
from lineage
where depth > 0 and weight between 1 and start_weight;

-- A parent that was counted before its children arrived.
insert into changed
select ts, conversation_id, turn, step, job, operation_id from calls semi join covered using (id);
delete from calls where id in (select id from covered);
delete from copies where id in (select id from covered);

create or replace temp table heritage as
select
    trace_id,
    start_id as span_id,
    list_reduce(
        list(coalesce(labels, '{}') order by depth desc),
        lambda above, below: json_merge_patch(above, below)
    ) as metadata,
    max(weight) as heaviest
from lineage
group by trace_id, start_id;

-- A call that was stored before its ancestors arrived takes the labels that it lacks.
create or replace temp table adopted as
select distinct on (call_id)
    call_id,
    from_json(metadata, '{
        "conversation_id": "varchar", "journey": "varchar", "job": "varchar", "tenant": "varchar"
    }') as given
from heritage
join span_links using (trace_id, span_id)
where source_id < getvariable('first_source');

create or replace temp view adopted_calls as
select ts, conversation_id, turn, step, job, operation_id from calls where id in (select call_id from adopted);

insert into changed from adopted_calls;

update calls set
    conversation_id = coalesce(conversation_id, given.conversation_id),
    journey = coalesce(journey, given.journey),
    job = coalesce(job, given.job),
    tenant = coalesce(tenant, given.tenant)
from adopted where id = call_id;

insert into changed from adopted_calls;

create or replace temp view adapted as
select
    spans.* replace (coalesce(id, trace_id || '/' || span_id) as id),
    metadata,
    metadata -> '$.tags' as tags
from spans
anti join covered using (trace_id, span_id)
left join heritage using (trace_id, span_id)
-- A span with no usage under one that has it is the same call, unless it failed.
where line is null or usage <> 'null' or usage = 'null' and (heaviest = 1 or status = 'error');
