-- The same answers again, perhaps now with their questions' text and types.
update rprec_tables.queries as q
set
    text = coalesce(n.text, q.text),
    image = coalesce(n.image, q.image),
    answer_type = coalesce(n.answer_type, q.answer_type),
    question_type = coalesce(n.question_type, q.question_type)
from queries as n
where
    q.dataset_id = $dataset_id
    and q.query = n.query
    and (
        (q.text is null and n.text is not null)
        or (q.image is null and n.image is not null)
        or (q.answer_type is null and n.answer_type is not null)
        or (q.question_type is null and n.question_type is not null)
    );
