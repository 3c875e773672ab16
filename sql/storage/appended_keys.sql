-- The queries of appended_rows.sql.
select distinct query_key
from rprec_tables.appended_rows
where append_id = $append_id and (is_current or not $has_changed_rows);
