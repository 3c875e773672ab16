checkpoint rprec_store;
