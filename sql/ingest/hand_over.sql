-- Give the readings of one path to the other name that holds the most of the same log.
update sources
set path = heir.path, stamp = null
from (
    select arg_max(path, (bytes, source_id)) as path, max(bytes) as bytes
    from sources
    where root_id = $root_id and path <> $path
) as heir
where root_id = $root_id and sources.path = $path and sources.bytes <= heir.bytes
