-- One row per journey and step that has calls.
select distinct journey, step from usage
