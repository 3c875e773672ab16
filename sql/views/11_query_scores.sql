create or replace view main.query_scores as
select run, step, dataset, task, query, query_text, metric, value, protocol, image
from rprec_tables.scored_queries
where is_primary_protocol;

comment on view main.query_scores is 'One row per run, metric and scored query, under the primary protocol.';

create or replace view main.all_query_scores as
select run, step, dataset, task, query, query_text, metric, value, protocol, image
from rprec_tables.scored_queries;

comment on view main.all_query_scores is 'One row per run, protocol, metric and scored query.';
