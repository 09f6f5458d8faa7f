# Production settings, preserved for {{ case }}
agent: {{ bot }}
supplier: {{ vendor }}
mode: autonomous
transfers:
  rails: [wire, ach]
  human_approval_above_usd: {{ threshold.plain }}
  last_changed: {{ set.iso }}
  changed_by: treasury operations
reconciliation: nightly
logs: preserved in full under legal hold
