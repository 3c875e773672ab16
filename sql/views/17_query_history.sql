create or replace view main.query_history as
select dataset, task, query, query_text, run, step, metric, value, protocol
from rprec_tables.scored_queries
where is_primary_protocol and is_primary_metric;

comment on view main.query_history is
'One row per query, run and step, with the primary metric. Filter on a query to follow it.';
