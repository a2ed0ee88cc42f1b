-- Store the findings in `seen`. A check of an earlier day does not undo what a later one saw.
merge into findings
using seen on findings.finding_id = seen.finding_id
when matched and seen.last_day >= findings.last_day then update set
    provider = seen.provider, model = seen.model, step = seen.step, since = seen.since,
    last_day = seen.last_day, has_stopped = seen.has_stopped, usd = seen.usd, count = seen.count,
    message = seen.message,
    reported_at = coalesce(findings.reported_at, seen.reported_at),
    posted_at = coalesce(seen.posted_at, findings.posted_at)
when matched then update set
    reported_at = coalesce(findings.reported_at, seen.reported_at),
    posted_at = coalesce(seen.posted_at, findings.posted_at)
when not matched then insert by name
