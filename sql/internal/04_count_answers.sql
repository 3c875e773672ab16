-- The distinct answers of a list as {id, text, count}: the most frequent first, and then in the order of the list.
create or replace macro rprec_tables.count_answers(answers) as
list_transform(
    list_sort(
        list_transform(
            list_distinct(answers),
            lambda answer: {
                'other_count': len(list_filter(answers, lambda other: other != answer)),
                'position': list_position(answers, answer)
            }
        )
    ),
    lambda entry: { 'id': null, 'text': answers[entry['position']], 'count': len(answers) - entry['other_count'] }
);
