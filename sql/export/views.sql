select view_name
from duckdb_views()
where database_name = 'rprec_store' and schema_name = 'main' and not internal
order by view_name;
