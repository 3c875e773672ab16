-- 1 if any relevant item is in the top K.
select $position as position, query_key, 1::double as value
from hits
where relevant and hit_number = 1 and rank <= $k;
