-- One row per reading in a root, under one path or any.
select source_id from sources where root_id = $root_id and path = coalesce($path, path)
