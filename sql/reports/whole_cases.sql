-- `row_cases` has one row per case, for reports in which no case lies in two rows.
create or replace temp view row_cases as
with whole as not materialized (
    select *, outcome as case_outcome, 'conversation' as scope, null::varchar as job from cases
)

select key, conversation_id, journey, outcome, total_usd, effective_usd, unpriced_calls
from keyed('whole')
where in_period(day);
