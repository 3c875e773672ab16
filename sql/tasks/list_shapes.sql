-- One row per list. Ranks that do not add up to 1 + 2 + ... + n have a gap or a repeat.
select
    query_key,
    greatest(count(coalesce(rank, score)), max(rank))::integer as length,
    min(rank) as first_rank,
    count(rank) > 0 and (
        sum(rank) != count(rank) * (count(rank) + 1) // 2 or max(rank) != count(rank)
        or sum(rank::double * rank) != count(rank)::double * (count(rank) + 1) * (2 * count(rank) + 1) / 6
    ) as is_uneven
from rprec_tables.rankings
where output_id = $output_id
group by query_key
order by query_key;
