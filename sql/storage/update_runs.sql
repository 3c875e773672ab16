-- The caller inserts the scalars of these runs again.
update rprec_tables.runs as r
set name = c.name, meta = c.meta
from changed as c
where r.run_id = c.run_id;

delete from rprec_tables.scalars
where run_id in (select c.run_id from changed as c);
