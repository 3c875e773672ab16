-- Equal for outputs with equal content, in any row order. DuckDB's hash may change between
-- versions, so it is worked out for both sides when needed and never stored. Where there are ranks,
-- scores are left out: the last bits of a matrix product differ between machines.
select
    (
        select sum(hash(hash(query_key) // 2 + hash(item, coalesce(rank, score)) // 2))
        from rprec_tables.rankings
        where output_id = $output_id
    ),
    (
        select sum(hash(concat_ws(chr(31), query_key, length, gallery, r, fold)))
        from rprec_tables.lists
        where output_id = $output_id
    ),
    (
        select sum(hash(concat_ws(chr(31), query_key, rank, round(score, 9))))
        from rprec_tables.relevant_ranks
        where output_id = $output_id
    ),
    (
        select sum(hash(concat_ws(chr(31), query_key, prediction)))
        from rprec_tables.predictions
        where output_id = $output_id
    );
