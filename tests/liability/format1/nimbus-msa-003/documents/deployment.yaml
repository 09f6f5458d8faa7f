# {{ runtime }} console export, {{ today.iso }}
deployment: {{ deployment }}
tenant: {{ client }}
in_production_since: {{ launch.iso }}
region: {{ abroad if live.residency else home }}
backup_region: {{ abroad if live.residency else home }}
region_changes: none
set_up_by: {{ engineer }}
agents:
  - name: quoting
    does: automated freight pricing
    reads: [rate_tables, lane_histories]
  - name: booking
    does: automated freight booking and dispatch
    reads: [shipment_records]
    average_daily_bookings_usd: {{ daily.plain }}
accounts_loaded:
  - {{ shipper }}
  - general spot market
