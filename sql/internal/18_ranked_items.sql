-- One row per stored row of a ranking, with the names of its output and query. `original_score` has the sign that
-- the user gave. This is a view and no CTE because a stored CTE with two readers is materialized, whatever its hint.
create or replace view rprec_tables.ranked_items as
select
    o.run, o.step, o.dataset, o.task, o.dataset_id, o.query_space, o.output_id, o.kind, e.id as query, e.topic_key,
    k.rank, k.item, k.score, k.tie, k.score * o.score_sign as original_score
from rprec_tables.rankings as k
inner join rprec_tables.named_outputs as o on k.output_id = o.output_id
inner join rprec_tables.entries as e on o.dataset_id = e.dataset_id and o.query_space = e.space and k.query_key = e.key;
