-- The share of ranked queries with any ranked item that the qrels name, for whichever query.
with judged_lists as (
    select distinct k.query_key
    from rprec_tables.rankings as k
    where
        k.output_id = $output_id
        and k.item in (
            select j.item from rprec_tables.judgments as j
            where j.dataset_id = $dataset_id
        )
)

select
    (select count(*) from judged_lists) / count(*),
    (
        select min(k.item, 3) from rprec_tables.rankings as k
        where k.output_id = $output_id
    ),
    (
        select min(j.item, 3) from rprec_tables.judgments as j
        where j.dataset_id = $dataset_id
    )
from rprec_tables.lists
where output_id = $output_id;
