-- noqa: disable=PRS
copy from database rprec_original to rprec_store;
