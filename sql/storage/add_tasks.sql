-- Each task is [name, query type, item type]. A dataset gains the tasks that a later version registers.
insert into rprec_tables.tasks
select $dataset_id, task[1], task[2], task[3]
from (select unnest($tasks::varchar[][]) as task) as listed
where task[1] not in (
    select t.task from rprec_tables.tasks as t
    where t.dataset_id = $dataset_id
);
