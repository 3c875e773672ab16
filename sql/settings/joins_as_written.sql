-- Rows that are not committed yet have no statistics, and the planner would hash the long side.
set disabled_optimizers = 'join_order,build_side_probe_side';
