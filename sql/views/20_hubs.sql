create or replace view main.hubs as
with counted as (
    select
        run, step, dataset, task, item,
        count(*) as in_top_10,
        count(*) filter (where rank = 1) as ranked_first,
        count(*) filter (where not relevant) as wrongly
    from main.rankings
    where rank <= 10
    group by run, step, dataset, task, item
)

select c.*, e.text as item_text
from counted as c
inner join rprec_tables.datasets as d on c.dataset = d.name
inner join rprec_tables.tasks as t on d.dataset_id = t.dataset_id and c.task = t.task
left join rprec_tables.entries as e on t.dataset_id = e.dataset_id and t.item_space = e.space and c.item = e.id
order by c.wrongly desc, c.item asc;

comment on view main.hubs is
'One row per run and item: for how many queries it is in the top 10, and how often wrongly.';
