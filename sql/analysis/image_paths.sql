select image, path
from rprec_tables.image_files
where dataset_id = $dataset_id and list_contains($images::varchar[], image);
