create or replace view main.always_failed as
select dataset, task, query, query_text, metric, count(*) as runs, arg_min(value, severity) as best_value
from rprec_tables.scored_queries
where protocol_rank = 1 and is_primary_metric and not is_graded
group by dataset, task, query, query_text, metric
having bool_and(is_imperfect);

comment on view main.always_failed is
'One row per query that every ranked run fails. These are hard, or their annotation is wrong.';
