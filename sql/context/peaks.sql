-- One row for each of the `top` rows with the fullest peak. The rest are summed as one, so that
-- a million conversations take no more memory than twenty.
create or replace temp table shown as
select row_of($by, journey, step, conversation_id, scope) as key
from sized($first, $last)
group by key
order by max(prompt / max_input_tokens) desc nulls last, max(prompt) desc nulls last, key
limit $top
