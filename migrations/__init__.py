"""The numbered changes that build the tables."""
