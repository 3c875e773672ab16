-- Relevant items in the top K, over K.
select $position as position, query_key, count(*) / $k as value
from hits
where relevant and rank <= $k
group by query_key;
