-- One row per call or pass of `report_calls`, with the outcome and last day of its case.
create or replace temp view calls_in_cases as
select report_calls.*, cases.outcome as case_outcome, cases.day as case_day
from report_calls
left join cases
    on cases.conversation_id = report_calls.conversation_id
    and cases.journey is not distinct from report_calls.journey
