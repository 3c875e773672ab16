-- The frame of the statement that computes every retrieval metric, for every source of ranks.
-- `metric_values` is replaced by the union of the requested files of sql/metrics/.
--   ranks      (query_key, rank, grade, score, hit_number): the rank of each item with a positive grade
--   query_set  (query_key, r, present, gallery, is_penalized); a short list is penalized under strict truncation
--   ideals     (position, query_key, gain): the best DCG that is possible
-- One row of `hits` is one such item. `hit_number` counts a query's relevant items from the top.
with hits as materialized (  -- noqa: ST03
    select
        k.query_key,
        k.rank,
        k.grade,
        k.score,
        k.grade >= $min_grade as relevant,
        k.hit_number,
        q.r,
        q.present,
        q.gallery,
        q.is_penalized
    from ranks as k
    inner join query_set as q on k.query_key = q.query_key
)

select position, query_key, value from metric_values;
