-- Hessel et al. (2021), from the embeddings as given. `encode` stores its own values, with the paper's prefix.
select $position as position, query_key, 2.5 * greatest(score, 0) as value
from hits
where relevant and hit_number = 1;
