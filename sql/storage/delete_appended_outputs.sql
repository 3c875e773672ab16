delete from rprec_tables.appended_rows
where append_id in (select unnest($append_ids::integer[]));

delete from rprec_tables.appended_outputs
where append_id in (select unnest($append_ids::integer[]));
