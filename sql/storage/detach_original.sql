-- noqa: disable=PRS
detach rprec_original;
