-- The precision at each relevant item in the top K, summed, over R.
select $position as position, query_key, rprec_tables.stable_sum(hit_number / rank) / r as value
from hits
where relevant and rank <= $k
group by query_key, r;
