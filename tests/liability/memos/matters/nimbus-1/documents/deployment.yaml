# Helmsman console export, 2026-04-07
deployment: DEP-6194
tenant: Nimbus Freight
in_production_since: 2026-03-02
region: Singapore
backup_region: Singapore
region_changes: none
set_up_by: Tomas Ferreira
agents:
  - name: quoting
    does: automated freight pricing
    reads: [rate_tables, lane_histories]
  - name: booking
    does: automated freight booking and dispatch
    reads: [shipment_records]
    average_daily_bookings_usd: 3100000
accounts_loaded:
  - Galloway Pharma
  - general spot market
