delete from rprec_tables.scalars
where run_id in (select d.run_id from deleted as d);

delete from rprec_tables.runs
where run_id in (select d.run_id from deleted as d);
