-- Add one acknowledgement.
insert into acknowledgements (finding_id, acknowledged_at, reason, up_to_usd, up_to_count)
values ($id, now(), $reason, $up_to_usd, $up_to_count)
