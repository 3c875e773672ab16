use rprec_store;
set threads = $threads;
