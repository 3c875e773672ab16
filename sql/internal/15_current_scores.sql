-- One row per scoring and metric, with the metric's definition and the names of the output. Scores of an earlier
-- version of a user's function are left out.
--
-- `protocol_rank` orders the protocols of a dataset and task: those of the whole dataset first, then by the number of
-- queries, by the number of outputs that share them, and by age. An output's primary protocol is the first that it has.
create or replace view rprec_tables.current_scores as
with scores as (
    select
        o.run, o.step, o.dataset, o.task, o.run_id, o.dataset_id, o.query_space, o.item_space,
        s.output_id, s.scoring_id, s.protocol, m.metric, m.version, m.value, m.std, m.n, m.chance,
        d.aggregation, d.parameter, d.statistics_name, d.perfect_value,
        case when d.lower_is_better then 1 else -1 end as loss_sign,
        m.metric = s.primary_metric as is_primary_metric,
        coalesce((s.terms ->> 'min_grade')::double, 1) as min_grade,
        (s.terms ->> 'query_set') = 'all' as is_whole,
        (s.terms ->> 'queries')::integer as query_count,
        count(distinct s.output_id) over by_protocol as output_count,
        min(s.scoring_id) over by_protocol as first_scoring_id
    from rprec_tables.scores as m
    inner join rprec_tables.scorings as s on m.scoring_id = s.scoring_id
    inner join rprec_tables.named_outputs as o on s.output_id = o.output_id
    inner join rprec_tables.metrics as d on o.task = d.task and m.metric = d.metric
    where m.version is not distinct from d.version
    window by_protocol as (partition by o.dataset_id, s.protocol)
),

ranked as (
    select
        *,
        dense_rank() over (
            partition by dataset_id, task
            order by is_whole desc, query_count desc, output_count desc, first_scoring_id asc
        ) as protocol_rank
    from scores
)

select
    *,
    protocol_rank = min(protocol_rank) over (partition by output_id) as is_primary_protocol,
    rank() over (partition by dataset_id, protocol, metric order by value * loss_sign) as metric_rank
from ranked;
