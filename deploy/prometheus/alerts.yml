# Nightloom judges its own health, with pauses and sleep taken into account, and exports each problem as a series.
# These rules only choose how loud each one is. `nightloom status` says what is wrong and how to mend it.
groups:
  - name: nightloom
    rules:
      - alert: NightloomDown
        expr: up{job="nightloom"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Nightloom cannot be scraped. Check that it runs, and that Prometheus has its token.

      - alert: NightloomPostgresDown
        expr: nightloom_postgres_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Nightloom cannot reach Postgres.

      - alert: NightloomStopped
        expr: max by (kind) (nightloom_problem{kind=~"disk-full|no-worker|temporal-away"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No job runs: {{ $labels.kind }}."

      - alert: NightloomEventChainBroken
        expr: max by (kind) (nightloom_problem{kind=~"rows-locked|trigger-broken|work-rescued|outbox-ageing|wakeups-ageing"}) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Writes are not reaching the jobs: {{ $labels.kind }}."

      - alert: NightloomJobUnhealthy
        expr: max by (kind, job_name) (nightloom_problem{kind=~"job-overdue|backlog-ageing|schedule-gone|job-paused|workflow-stuck"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job_name }} needs attention: {{ $labels.kind }}."

      - alert: NightloomVaultUnhealthy
        expr: max by (key) (nightloom_problem{kind=~"vault-held|vault-unwatched|vault-pattern-unmatched"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A vault needs attention: {{ $labels.key }}."

      - alert: NightloomTableUnfollowed
        expr: max by (key) (nightloom_problem{kind=~"table-unfollowed"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "An application's table needs attention: {{ $labels.key }}."

      - alert: NightloomModelUnavailable
        expr: max by (key) (nightloom_problem{kind=~"model-away|model-queue-stalled"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Work waits for the model: {{ $labels.key }}."

      - alert: NightloomModelFailing
        expr: |
          max by (job_name, model) (increase(nightloom_model_failures_total[1h])) >= 10
          and max by (job_name, model) (increase(nightloom_model_failures_total[1h]) / increase(nightloom_model_calls_total[1h])) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Most answers of {{ $labels.model }} to {{ $labels.job_name }} are unusable."

      - alert: NightloomItemsSetAside
        expr: max by (job_name) (nightloom_problem{kind=~"items-set-aside"}) > 0
        for: 1d
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.job_name }} has had items set aside for a day. `nightloom set-aside` lists them."
