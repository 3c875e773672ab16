select dataset_id, name, kind, fingerprint, default_metric, source, created_at, image_directory
from rprec_tables.datasets
order by dataset_id;
