select image, path, phash
from rprec_tables.image_files
where dataset_id = $dataset_id;
