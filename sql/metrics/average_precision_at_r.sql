-- Average precision over the top R.
select $position as position, query_key, rprec_tables.stable_sum(hit_number / rank) / r as value
from hits
where relevant and rank <= r
group by query_key, r;
