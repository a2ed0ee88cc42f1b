-- A further part has come: what looked like an earlier state was only a part of the export.
update bill_claims set edition = -edition where edition = -$export_id
