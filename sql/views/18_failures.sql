create or replace view main.failures as
with failed as ( -- noqa: ST03
    select * from rprec_tables.scored_queries
    where is_primary_protocol and is_primary_metric and is_imperfect
)

select
    run, step, dataset, task, query, query_text, metric, value, first_rank,
    rprec_tables.format_expected(expected, expected_total) as expected,
    array_to_string(list_transform(got, lambda item: item['text']), ' | ') as got,
    image, protocol, extracted, is_graded, severity
from rprec_tables.explain_queries('failed');

comment on view main.failures is
'One row per run and query that is not perfect on the primary metric. The worst have the greatest severity.';
