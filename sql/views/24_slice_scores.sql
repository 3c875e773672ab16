-- noqa: disable=RF02
-- There is one branch for each aggregation of rprec/metrics/aggregations.py. A corpus value has no slices.
-- Each branch has its own joins: a CTE that they shared would be materialized, with a row for every run and word.
create or replace view main.all_slice_scores as
-- With three key columns, DuckDB would join the runs to their dataset's slices first, and run out of memory.
with members as (
    select concat_ws(' ', dataset_id, space, key) as member_key, kind, slice
    from rprec_tables.list_slices('rprec_tables.named_outputs')
),

strata as (
    select
        run, step, dataset, task, metric, kind, slice, protocol, is_primary_protocol, statistics[3] as stratum,
        rprec_tables.stable_sum(statistics[1]) / nullif(rprec_tables.stable_sum(statistics[2]), 0) as ratio,
        count(*) as n
    from rprec_tables.query_statistics as q
    inner join rprec_tables.current_scores as m on q.scoring_id = m.scoring_id and q.name = m.statistics_name
    inner join members on member_key = concat_ws(' ', dataset_id, query_space, query_key)
    where aggregation = 'ratio'
    group by all
)

select
    run, step, dataset, task, metric, kind, slice,
    case when count(q.value) = count(*) then rprec_tables.stable_sum(q.value) / count(*) end as value,
    count(*) as n, protocol, is_primary_protocol
from rprec_tables.query_scores as q
inner join rprec_tables.current_scores using (scoring_id, metric)
inner join members on member_key = concat_ws(' ', dataset_id, query_space, query_key)
where aggregation = 'mean'
group by all
union all
select
    run, step, dataset, task, metric, kind, slice,
    nullif(median(coalesce(q.value, 'infinity')), 'infinity'), count(*), protocol, is_primary_protocol
from rprec_tables.query_scores as q
inner join rprec_tables.current_scores using (scoring_id, metric)
inner join members on member_key = concat_ws(' ', dataset_id, query_space, query_key)
where aggregation = 'median'
group by all
union all
select
    run, step, dataset, task, metric, kind, slice,
    rprec_tables.stable_sum(coalesce(ratio, 0)), sum(n)::bigint, protocol, is_primary_protocol
from strata
group by all
union all
select
    run, step, dataset, task, metric, kind, slice,
    main.bleu(rprec_tables.name_bleu_counts(statistics), parameter), count(*), protocol, is_primary_protocol
from rprec_tables.query_statistics as q
inner join rprec_tables.current_scores as m on q.scoring_id = m.scoring_id and q.name = m.statistics_name
inner join members on member_key = concat_ws(' ', dataset_id, query_space, query_key)
where aggregation = 'bleu'
group by run, step, dataset, task, metric, parameter, kind, slice, protocol, is_primary_protocol;

comment on view main.all_slice_scores is 'One row per run, protocol, metric and slice.';

create or replace view main.slice_scores as
select * exclude (is_primary_protocol) from main.all_slice_scores
where is_primary_protocol;

comment on view main.slice_scores is
'One row per run, metric and slice, under the primary protocol. Each slice is scored as a corpus of its own.';
