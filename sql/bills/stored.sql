-- One row per standing row of a format between two days: what a new export is compared with.
with of_format as (
    select
        *,
        max(last_day) over (partition by provider, account, organization, measure) as through
    from live_rows
    where format = $format
)

select
    lines.*,
    sources.path,
    lines.source_id in (select source_id from rejected_lines) as had_rejects
from of_format as lines
inner join sources using (source_id)
where lines.last_day >= $first and lines.first_day <= $last
    and lines.edition is distinct from $resumed  -- not with its own earlier parts
