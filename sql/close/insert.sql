-- Add one close.
insert into closes (close_id, month, closed_at, reason, forced_past, record)
values ((select coalesce(max(close_id), 0) + 1 from closes), $month, now(), $reason, $forced_past, $record)
