"""Metrics of answers to questions: the VQA accuracies, exact match, ANLS and relaxed accuracy."""
