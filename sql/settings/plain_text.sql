-- Ids from an open collection rarely repeat. Compressing them saves a third of the room and takes
-- as long as all the rest of the writing.
set disabled_compression_methods = 'dict_fsst,fsst,dictionary,zstd';
