-- The share of each list's 20 best scores that repeat another of them.
with best as (
    select max(score, 20) as scores
    from rprec_tables.rankings
    where output_id = $output_id and score is not null
    group by query_key
)

select 1 - sum(list_unique(scores)) / sum(len(scores)) from best;
