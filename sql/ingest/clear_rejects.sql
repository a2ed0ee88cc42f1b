-- Forget the rejections that the new readings have judged again: the cut-off last line of a file
-- that they go on from, and all those of a file that was mended in place.
delete from rejected_lines
using (
    select old.source_id, bool_or(old.root_id <> new.root_id) as is_mended
    from sources as old
    join readings as new on old.writer = new.writer
    where old.root_id = new.root_id or (old.path = new.path and new.source_id in (from mended))
    group by old.source_id
) as judged
where judged.source_id = rejected_lines.source_id and (is_mended or reason = $unfinished)
