-- Relevant items in the top R, over R.
select $position as position, query_key, count(*) / r as value
from hits
where relevant and rank <= r and not is_penalized
group by query_key, r;
