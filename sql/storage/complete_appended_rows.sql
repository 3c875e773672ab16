delete from rprec_tables.appended_rows
where append_id = $append_id and $has_changed_rows and not is_current;

update rprec_tables.appended_rows
set is_stored = true, is_current = false
where append_id = $append_id;
