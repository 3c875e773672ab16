-- noqa: disable=RF02
create or replace macro main.diff(base, run) as table
    with pairs as (
        select a.dataset_id, a.query_space, dataset, task, metric, protocol, a.scoring_id as base_id, b.scoring_id
        from rprec_tables.current_scores as a
        inner join rprec_tables.current_scores as b using (dataset, task, metric, protocol)
        where a.run_id = rprec_tables.resolve_run_id(base) and b.run_id = rprec_tables.resolve_run_id(run)
        qualify rank() over (partition by dataset, task order by a.protocol_rank) = 1
    )

    select
        p.dataset, p.task, p.metric, e.id as query, e.text as query_text,
        a.value as base_value, b.value as run_value, b.value - a.value as delta, p.protocol, e.image
    from pairs as p
    inner join rprec_tables.query_scores as a on p.base_id = a.scoring_id and p.metric = a.metric
    inner join rprec_tables.query_scores as b
        on p.scoring_id = b.scoring_id and p.metric = b.metric and a.query_key = b.query_key
    inner join rprec_tables.entries as e
        on p.dataset_id = e.dataset_id and p.query_space = e.space and a.query_key = e.key;

-- noqa: disable=PRS
comment on macro table main.diff is
'One row per metric and query that two runs share. Each is name@step, or a name for its last step.';
