-- Queries with two items at one rank, two scores for one item, or lists of different sorts.
select query_key
from merged_lists
group by query_key
having
    count(rank) > count(distinct rank)
    or count(score) > count(distinct item) filter (where score is not null)
    or count(*) > greatest(count(rank), count(score), 1)
order by query_key;
