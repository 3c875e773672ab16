-- Relevant items in the top K, over R.
select $position as position, query_key, count(*) / r as value
from hits
where relevant and rank <= $k
group by query_key, r;
