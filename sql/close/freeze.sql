-- Keep `live_figures` as the figures of the newest close.
insert into closed_figures by name
select (select max(close_id) from closes) as close_id, * from live_figures
