-- noqa: disable=PRS
-- For migrations. It ends in a separator, and is null for a store in memory.
set variable store_directory = $directory::varchar;
