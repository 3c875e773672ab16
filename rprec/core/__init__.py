"""Types that every layer shares: datasets, model outputs, id indexes and fingerprints."""
