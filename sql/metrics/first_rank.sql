-- The rank of the first relevant item.
select $position as position, query_key, rank::double as value
from hits
where relevant and hit_number = 1;
