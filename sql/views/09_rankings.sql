create or replace view main.rankings as
with unsorted as (
    select output_id, query, topic_key, rprec_tables.make_sort_key(score, tie, item) as sort_key
    from rprec_tables.ranked_items
    where kind = 'lists' and rank is null and score is not null
),

-- A filter on the query applies before this sort. Each further column slows it down, so the item and its score are
-- taken from the key, and the output's names are joined again.
sorted as (
    select *, row_number() over (partition by output_id, query order by sort_key desc) as rank
    from unsorted
),

ranked as (
    select run, step, dataset, task, dataset_id, query_space, output_id, query, topic_key, item, original_score, rank
    from rprec_tables.ranked_items
    where rank is not null
    union all
    select
        o.run, o.step, o.dataset, o.task, o.dataset_id, o.query_space, s.output_id, s.query, s.topic_key,
        s.sort_key['item'], s.sort_key['score'] * o.score_sign, s.rank
    from sorted as s
    inner join rprec_tables.named_outputs as o on s.output_id = o.output_id
)

select
    k.run, k.step, k.dataset, k.task, k.query, k.rank, k.item, k.original_score as score,
    coalesce(j.grade >= 1, false) as relevant,
    coalesce(j.grade, 0) as grade
from ranked as k
left join rprec_tables.relevance as j
    on k.dataset_id = j.dataset_id and k.query_space = j.space and k.topic_key = j.topic_key and k.item = j.item
where k.item is not null;

comment on view main.rankings is
'One row per ranked item. From embeddings or a matrix: the top K, and each relevant item at its exact rank.';
