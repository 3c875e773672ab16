select name from rprec_tables.runs
group by name
order by min(run_id);
