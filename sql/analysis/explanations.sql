-- What was expected and what the model returned, for the `requested` queries of one scoring.
with source as ( -- noqa: ST03
    select
        o.run, o.step, o.dataset, o.task, o.dataset_id, o.query_space, o.item_space,
        $scoring_id as scoring_id, $min_grade as min_grade,
        r.key as query_key, r.topic_key, r.id as query, r.text as query_text, r.image
    from requested as r
    cross join rprec_tables.named_outputs as o
)

select
    query,
    query_text::varchar as query_text,
    image,
    first_rank,
    [x.text for x in coalesce(expected, [])] as expected,
    [x.id for x in coalesce(expected, []) if x.id is not null] as expected_ids,
    [x.count for x in coalesce(expected, [])] as expected_counts,
    expected_total,
    coalesce(options, []) as options,
    [x.text for x in coalesce(got, [])] as got,
    [x.id for x in coalesce(got, []) if x.id is not null] as got_ids,
    extracted
from rprec_tables.explain_queries('source')
where
    run = $run and step is not distinct from $step and dataset = $dataset and task = $task
    and dataset_id = $dataset_id and query_space = $space and list_contains($keys::integer[], query_key);
