select
    (select count(*) from rprec_tables.datasets) as datasets,
    (select count(*) from rprec_tables.runs) as runs,
    (select count(*) from rprec_tables.outputs) as outputs;
