-- One row per billing day from $start: how many conversations ended in it.
select
    $first + floor((epoch(last_ts) - epoch($start)) / 86400)::integer as day,
    count(distinct hash(conversation_id)) as conversations
from case_ends
where last_ts >= $start and last_ts < $end
group by day
