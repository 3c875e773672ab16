update rprec_tables.runs
set name = $name, step = coalesce($step, step)
where run_id in (select r.run_id from renamed as r);
