-- Mark one close as reopened.
update closes set reopened_at = now(), reopen_reason = $reason where close_id = $close_id
