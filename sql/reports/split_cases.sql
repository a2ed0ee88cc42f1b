-- `row_cases` has one row per report row and case: what the case spent there in its whole life.
create or replace temp table row_case_parts as
with dated as not materialized (
    select * replace (case_day as day) from calls_in_cases() where scope = 'conversation'
)

select
    key,
    conversation_id,
    journey,
    case_outcome as outcome,
    sum(total_usd) as total_usd,
    sum(effective_usd) as effective_usd,
    sum(unpriced_calls)::integer as unpriced_calls
from keyed('dated')
where in_period(day)
group by all;

create or replace temp view row_cases as from row_case_parts;

-- Where rows are put together, so are the parts of a case.
create or replace temp macro once_each(parts) as table
select key, conversation_id, journey, outcome, sum(columns('_usd$|_calls$'))
from query_table(parts)
group by all;
