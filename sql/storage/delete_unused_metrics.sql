delete from rprec_tables.metrics as m
where not exists (
    select 1 from used as u
    where u.task = m.task and u.metric = m.metric
);
