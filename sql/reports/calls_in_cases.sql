-- One row per call or pass, with the outcome and last day of its case.
create or replace temp macro calls_in_cases() as table
select used.*, cases.outcome as case_outcome, cases.day as case_day
from report_calls() as used
left join cases
    on cases.conversation_id = used.conversation_id
    and cases.journey is not distinct from used.journey
