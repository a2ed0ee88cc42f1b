-- DuckDB's hash() may differ between its versions.
update calls set id_hash = hash(id) where id_hash <> hash(id);
update copies set id_hash = hash(id) where id_hash <> hash(id);
