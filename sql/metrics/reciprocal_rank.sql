-- 1 over the rank of the first relevant item.
select $position as position, query_key, 1 / rank as value
from hits
where relevant and hit_number = 1 and rank <= $k;
