-- The one record of a close.
select record from closes where close_id = $close_id
