create or replace view main.leaderboard as
select
    run, step, dataset, task, metric, value, n, protocol, std, chance,
    case when protocol_rank = 1 then metric_rank end as place
from rprec_tables.current_scores
where is_primary_protocol
order by dataset, task, protocol_rank, metric, metric_rank, run, step;

comment on view main.leaderboard is
'One row per run and metric, under the primary protocol. place is null outside the protocol that is ranked.';

create or replace view main.all_scores as
select run, step, dataset, task, metric, value, n, protocol, std, chance, metric_rank as place
from rprec_tables.current_scores
order by dataset, task, protocol_rank, metric, metric_rank, run, step;

comment on view main.all_scores is
'One row per run, protocol and metric. place ranks the runs that share a protocol.';
