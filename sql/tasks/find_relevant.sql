-- One row per relevant item in a list, at its best place. Joining through topics first keeps a class
-- from being spread into pairs.
create or replace temp table found as
select k.query_key, k.item, any_value(j.grade) as grade, min(k.rank) as rank, max(k.score) as score
from rprec_tables.rankings as k
-- In an open collection this leaves few rows for the dearer joins.
semi join relevance as r on k.item = r.item
inner join topics as t on k.query_key = t.query_key
inner join relevance as j on t.topic_key = j.topic_key and k.item = j.item
where k.output_id = $output_id
group by k.query_key, k.item;
