-- One row per scoring of these outputs and current score. A scoring without scores has one row, with no metric.
select s.output_id, s.scoring_id, s.protocol, s.missing, m.metric, m.version, m.value, m.std, m.chance
from rprec_tables.scorings as s
left join rprec_tables.current_scores as m on s.scoring_id = m.scoring_id
where s.output_id in (select unnest($output_ids::integer[]))
order by s.scoring_id;
