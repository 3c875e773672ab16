-- noqa: disable=PRS
begin transaction read only;
