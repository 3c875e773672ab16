select max(version) from rprec_tables.migrations;
