# Production settings, preserved for IR-4487
agent: TreasuryMate
supplier: Ostmont Labs
mode: autonomous
transfers:
  rails: [wire, ach]
  human_approval_above_usd: 1360000
  last_changed: 2025-12-30
  changed_by: treasury operations
reconciliation: nightly
logs: preserved in full under legal hold
