delete from rprec_tables.appended_rows
where append_id = $append_id and query_key in (select b.query_key from batch as b);

insert into rprec_tables.appended_rows by name
select distinct $append_id as append_id, b.*, coalesce(c.is_stored, false) as is_stored, true as is_current
from batch as b
inner join comparison as c on b.query_key = c.query_key;
