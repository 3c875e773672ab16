"""Questions about scored runs: tables, comparisons, failures, curves and diagnoses."""
