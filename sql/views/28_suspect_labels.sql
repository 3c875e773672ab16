create or replace view main.suspect_labels as
-- The steps of one run agree with each other anyway, so only its last step counts.
with last_steps as (
    select dataset_id, task, scoring_id
    from rprec_tables.current_scores
    where protocol_rank = 1 and is_primary_metric and perfect_value is not null
    qualify row_number() over (partition by dataset_id, task, run order by step desc nulls last) = 1
),

voters as (
    select scoring_id, count(*) over (partition by dataset_id, task) as run_count
    from last_steps
),

failed as ( -- noqa: ST03
    select q.*, v.run_count
    from rprec_tables.scored_queries as q
    inner join voters as v using (scoring_id)
    where q.is_primary_metric and q.severity >= 1
),

wrong_answers as (
    select
        *,
        case when is_correct is null then got[1]['text'] else extracted end as answer,
        trim(regexp_replace(lower(answer), '[^\pL\pN]+', ' ', 'g')) as normalized_answer
    from rprec_tables.explain_queries('failed')
    where is_correct is not true
)

select
    dataset, task, query, query_text,
    rprec_tables.format_expected(any_value(expected), any_value(expected_total)) as expected,
    min(answer) as got,
    count(*) as agreeing_runs,
    run_count as runs,
    image
from wrong_answers
where normalized_answer != ''
group by dataset, task, query, query_text, image, run_count, normalized_answer
having count(*) >= greatest(2, 0.8 * run_count);

comment on view main.suspect_labels is
'One row per query that at least 80% of the runs get wrong with the same answer. Its annotation may be wrong.';
