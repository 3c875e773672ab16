-- One row per scoring, metric and query. The greater `severity` is, the worse the value. A null value is a rank
-- beyond the end of a list. A graded metric has no perfect value, so all its queries are imperfect.
create or replace view rprec_tables.scored_queries as
select
    m.run, m.step, m.dataset, m.task, e.id as query, e.text as query_text, m.metric, q.value, m.protocol, e.image,
    m.dataset_id, m.output_id, m.scoring_id, q.query_key, e.topic_key, m.query_space, m.item_space,
    m.min_grade, m.protocol_rank, m.is_primary_protocol, m.is_primary_metric,
    m.perfect_value is null as is_graded,
    coalesce((q.value - coalesce(m.perfect_value, 0)) * m.loss_sign, 'infinity') as severity,
    is_graded or severity > 1e-9 as is_imperfect
from rprec_tables.query_scores as q
inner join rprec_tables.current_scores as m on q.scoring_id = m.scoring_id and q.metric = m.metric
inner join rprec_tables.entries as e on m.dataset_id = e.dataset_id and m.query_space = e.space and q.query_key = e.key;
