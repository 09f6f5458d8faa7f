# Production settings, preserved for IR-2291
agent: LedgerAgent
supplier: Veridane Labs
mode: autonomous
transfers:
  rails: [wire, ach]
  human_approval_above_usd: 60000
  last_changed: 2025-04-15
  changed_by: treasury operations
reconciliation: nightly
logs: preserved in full under legal hold
