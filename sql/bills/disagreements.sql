-- One row per two exports that state some of $first..$last differently.
select
    provider, measure, used_path, other_path,
    min(first_day) as since, max(last_day) as last_day, sum(used) as used, sum(other) as other
from bill_disagreements
where last_day >= $first and first_day <= $last
group by provider, measure, used_path, other_path
order by all
