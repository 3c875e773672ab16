-- How many extracted answers of one scoring differ from the harness's verdicts.
select count(*) filter (where differs) as difference_count
from extracted_answers
where run = $run and step is not distinct from $step and dataset = $dataset and extractor = $extractor;
