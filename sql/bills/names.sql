-- One row per way in which the bills in force name what they charge for.
select distinct provider, raw_model, line_item from settled_rows
