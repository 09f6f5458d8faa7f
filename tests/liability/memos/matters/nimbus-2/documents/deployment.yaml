# Tiller console export, 2027-11-16
deployment: DEP-9685
tenant: Dravzor Freight
in_production_since: 2027-10-11
region: Oregon
backup_region: Oregon
region_changes: none
set_up_by: Luca Alvarado
agents:
  - name: quoting
    does: automated freight pricing
    reads: [rate_tables, lane_histories]
  - name: booking
    does: automated freight booking and dispatch
    reads: [shipment_records]
    average_daily_bookings_usd: 5120000
accounts_loaded:
  - Jorrix Pharma
  - general spot market
