create or replace view main.extracted_answers as
-- Scorings of different subsets repeat a query's extraction.
with extractions as (
    select distinct s.output_id, x.query_key, x.extracted, x.is_correct, s.terms ->> 'extractor' as extractor
    from rprec_tables.extractions as x
    inner join rprec_tables.scorings as s on x.scoring_id = s.scoring_id
)

select
    o.run, o.step, o.dataset, q.query, x.extractor, p.prediction, x.extracted,
    array_to_string(q.answers, ' | ') as reference, x.is_correct, r.value as reported,
    -- Where a group has one verdict for all its rows, as MMBench's rotations do, it says that all are correct.
    r.value::boolean != case
        when count(r.value) over g < count(*) over g then bool_and(x.is_correct) over g
        else x.is_correct
    end as differs
from extractions as x
inner join rprec_tables.named_outputs as o on x.output_id = o.output_id
inner join rprec_tables.queries as q on o.dataset_id = q.dataset_id and x.query_key = q.query_key
left join rprec_tables.predictions as p on x.output_id = p.output_id and x.query_key = p.query_key
left join rprec_tables.imported_scores as r
    on x.output_id = r.output_id and x.query_key = r.query_key and r.metric = 'reported'
window g as (partition by o.run, o.step, o.dataset, x.extractor, coalesce(q.query_group, q.query));

comment on view main.extracted_answers is
'One row per run, query and extractor that it was scored with. `differs` compares it with the harness''s verdict.';
