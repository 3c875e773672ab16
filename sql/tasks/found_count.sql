select count(*) from found;
