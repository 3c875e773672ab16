-- noqa: disable=PRS
detach database if exists rprec_store;
