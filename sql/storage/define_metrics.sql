delete from rprec_tables.metrics as m
using definitions as d
where m.task = d.task and m.metric = d.metric;

insert into rprec_tables.metrics by name
select * from definitions;
