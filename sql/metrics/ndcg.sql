-- As in trec_eval, every positive grade is a gain, whatever grade counts as relevant.
select $position as position, h.query_key, rprec_tables.stable_sum(h.grade / log2(h.rank + 1)) / i.gain as value
from hits as h
inner join ideals as i on h.query_key = i.query_key and i.position = $position
where h.rank <= $k
group by h.query_key, i.gain;
