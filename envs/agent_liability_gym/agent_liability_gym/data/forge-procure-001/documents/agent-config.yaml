# Production settings, exported {{ today.iso }}
agent: {{ bot }}
owner: {{ buyer }}
platform: {{ host }}
tasks: [request_quotes, accept_quotes, manage_subscriptions]
objective: keep capacity ahead of the forecast, at the earliest shipping date
quotations:
  suppliers_asked: 3
  approved_list_only: true
release_step:
  require_human_release: true
  queue: purchasing-manager
  when_away: deputies
  reminder_minutes: 30
traces:
  contents: prompts, reasoning and supplier messages
  [[records.rule records.fact| store: hosted
  delete_after_days: {{ retention }}
  local_copy: false]]
notifications:
  channel: purchasing
  weekly_digest: finance
