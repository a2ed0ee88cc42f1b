-- One row per provider, account and day that a bill covers.
with last_rows as (select provider, max(last_day) as last_day from billed group by provider)

select bill_coverage.*
from bill_coverage
left join last_rows using (provider)
-- An export's name may promise days that had not happened when it was loaded.
where day <= greatest(loaded_at::date, last_day)
