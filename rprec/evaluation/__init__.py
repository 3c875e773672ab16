"""The pipeline from submitted outputs to stored scores: submissions, the spool, query sets and protocols."""
