-- `row_cases` has no rows, for reports that leave out the per-case figures.
create or replace temp view row_cases as
select
    key, '' as conversation_id, '' as journey, '' as outcome, total_usd, effective_usd,
    unpriced_calls
from row_sums
limit 0
