-- Once a stored row has changed, only the rows that were sent since the output was last complete count.
select query_key, text, rank, value
from rprec_tables.appended_rows
where append_id = $append_id and (is_current or not $has_changed_rows)
order by query_key, rank;
