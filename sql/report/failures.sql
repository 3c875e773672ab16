-- The view `failures` has every failure, with what was expected and what the run gave.
with shown (position, base, run, dataset, task, metric, base_protocol, protocol, queries) as (values ($rows)),

cards as (
    select shown.*, unnest(shown.queries) as query
    from shown
),

scores as (
    select distinct concat_ws('@', run, step) as run, task, metric, protocol, query, query_text, value
    from all_query_scores
    where run in ($runs) and metric in ($metrics) and query in (select cards.query from cards)
)

select c.run, c.dataset, c.task, c.query, r.query_text, c.metric, b.value as base_value, r.value
from cards as c
left join scores as r using (run, task, metric, protocol, query)
left join scores as b
    on (c.base, c.task, c.metric, c.base_protocol, c.query) = (b.run, b.task, b.metric, b.protocol, b.query)
order by c.position, list_position(c.queries, c.query);
