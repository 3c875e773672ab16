-- The scale of torchmetrics.
select $position as position, query_key, 100 * greatest(score, 0) as value
from hits
where relevant and hit_number = 1;
