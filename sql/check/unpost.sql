-- An acknowledged finding is news again when it comes back.
update findings set posted_at = null where finding_id = $id
