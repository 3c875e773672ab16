-- A sample is not its own neighbour: its place in its own list closes up.
create or replace temp table selves as
select k.query_key, q.query, min(k.rank) as rank
from rprec_tables.rankings as k
inner join rprec_tables.queries as q on k.query_key = q.query_key and k.item = q.query
where k.output_id = $output_id and q.dataset_id = $dataset_id
group by k.query_key, q.query;

update rprec_tables.rankings as k
set
    rank = if(k.item = s.query, null, k.rank - 1),
    score = if(k.item = s.query, null, k.score),
    item = nullif(k.item, s.query)
from selves as s
where k.output_id = $output_id and k.query_key = s.query_key and (k.item = s.query or k.rank > s.rank);
