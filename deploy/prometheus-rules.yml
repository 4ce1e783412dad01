# Holdfast's built-in alerts, and two for consumers, as Prometheus rules.
# docs/runbook.md says what to do about each.
groups:
  - name: holdfast
    rules:
      - record: job:holdfast_compensations_failed:ratio1d
        expr: |
          sum by (job) (increase(holdfast_compensations_total{state="failed"}[1d]))
          / sum by (job) (increase(holdfast_compensations_total{state=~"done|failed"}[1d]))

      - record: job:holdfast_compensations_done:ratio1d
        expr: 1 - job:holdfast_compensations_failed:ratio1d

      - alert: HoldfastCompensationFailed
        expr: max by (job) (holdfast_compensations_failed) > 0
        labels: {severity: critical}
        annotations:
          summary: "Failed compensations wait for an operator: {{ $value }}."

      - alert: HoldfastFailureRate
        expr: job:holdfast_compensations_failed:ratio1d > 0.05
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the last day's compensations failed."

      # The server counts these itself, since a series for each SKU would have no bound.
      - alert: HoldfastSkuFailures
        expr: max by (job) (holdfast_alerts_firing{kind="sku_failures"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "SKUs with over 3 failures in an hour: {{ $value }}. GET /v1/alerts names them."

      - alert: HoldfastCompensationsDelayed
        expr: max by (job) (holdfast_compensations_delayed - min_over_time(holdfast_compensations_delayed[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Compensations pending for over 30 minutes rose by {{ $value }}."

      - alert: HoldfastDiscrepancy
        expr: max by (job) (holdfast_alerts_firing{kind="discrepancy"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "Discrepancies found by a check: {{ $value }}. Run holdfast check."

      # The server judges this itself, since each sink has its own lag_alert_seconds.
      - alert: HoldfastSinkLag
        expr: max by (job) (holdfast_alerts_firing{kind="sink_lag"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "Sinks that are behind: {{ $value }}. GET /v1/alerts names them."

      - alert: HoldfastSinkRejections
        expr: max by (job, sink) (holdfast_sink_parked) > 0
        labels: {severity: critical}
        annotations:
          summary: "Parked events or refused SKUs of the sink {{ $labels.sink }}: {{ $value }}."

      - alert: HoldfastDeadLetters
        expr: sum by (job, consumer) (increase(holdfast_consumer_messages_total{result="dead"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The consumer {{ $labels.consumer }} has new dead letters."

      - alert: HoldfastConsumerCutOff
        expr: max by (job, consumer) (holdfast_consumer_connected) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No node's consumer {{ $labels.consumer }} is connected to its broker."
