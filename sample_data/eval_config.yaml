evaluation:
  deduplicate_ground_truth: true
  truncation_policy: strict
  num_workers: 2
  subset_prompts:
    - A dog is playing outside.
    - A meal on a wooden table.
    - A child flies a kite.
