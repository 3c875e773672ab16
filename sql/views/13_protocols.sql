create or replace view main.protocols as
select distinct s.protocol, o.dataset, o.task, s.terms
from rprec_tables.scorings as s
inner join rprec_tables.named_outputs as o on s.output_id = o.output_id;

comment on view main.protocols is
'One row per protocol: the dataset fingerprint, the queries scored and each option that can move a number.';
