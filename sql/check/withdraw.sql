-- End a finding's acknowledgement.
update acknowledgements set withdrawn_at = now() where finding_id = $id and withdrawn_at is null
