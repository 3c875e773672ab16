-- The id of a cleaned caption, safe as a file name.
create or replace macro rprec_tables.prompt_id(prompt) as left(sha256(prompt), 16);
