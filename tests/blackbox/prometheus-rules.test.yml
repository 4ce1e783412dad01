rule_files: [../../deploy/prometheus-rules.yml]
evaluation_interval: 1m
tests:
  - name: a failure fires until it is dealt with
    interval: 1m
    input_series:
      - {series: 'holdfast_compensations_failed{job="shop"}', values: 0 2 0}
    alert_rule_test:
      - {eval_time: 0m, alertname: HoldfastCompensationFailed}
      - {eval_time: 2m, alertname: HoldfastCompensationFailed}
      - eval_time: 1m
        alertname: HoldfastCompensationFailed
        exp_alerts:
          - exp_labels: {job: shop, severity: critical}
            exp_annotations:
              summary: "Failed compensations wait for an operator: 2."

  - name: 5 of 100 is quiet, and 6 of 101 fires
    interval: 1m
    input_series:
      - {series: 'holdfast_compensations_total{job="shop",state="done"}', values: 0 95 95}
      - {series: 'holdfast_compensations_total{job="shop",state="failed"}', values: 0 5 6}
      - {series: 'holdfast_compensations_total{job="shop",state="pending"}', values: 0 900 900}
    alert_rule_test:
      - {eval_time: 0m, alertname: HoldfastFailureRate}
      - {eval_time: 1m, alertname: HoldfastFailureRate}
      - eval_time: 2m
        alertname: HoldfastFailureRate
        exp_alerts:
          - exp_labels: {job: shop, severity: warning}
            exp_annotations:
              summary: "5.941% of the last day's compensations failed."

  - name: one SKU fails again and again
    interval: 1m
    input_series:
      - {series: 'holdfast_alerts_firing{job="shop",kind="sku_failures"}', values: 0 1 0}
      - {series: 'holdfast_alerts_firing{job="shop",kind="discrepancy"}', values: 1 1 1}
    alert_rule_test:
      - {eval_time: 0m, alertname: HoldfastSkuFailures}
      - {eval_time: 2m, alertname: HoldfastSkuFailures}
      - eval_time: 1m
        alertname: HoldfastSkuFailures
        exp_alerts:
          - exp_labels: {job: shop, severity: warning}
            exp_annotations:
              summary: "SKUs with over 3 failures in an hour: 1. GET /v1/alerts names them."

  - name: a rise in the delayed fires, and a steady number does not
    interval: 1m
    input_series:
      - {series: 'holdfast_compensations_delayed{job="shop"}', values: 4 4 7+0x40}
    alert_rule_test:
      - {eval_time: 1m, alertname: HoldfastCompensationsDelayed}
      - {eval_time: 35m, alertname: HoldfastCompensationsDelayed}
      - eval_time: 2m
        alertname: HoldfastCompensationsDelayed
        exp_alerts:
          - exp_labels: {job: shop, severity: warning}
            exp_annotations:
              summary: "Compensations pending for over 30 minutes rose by 3."

  - name: a discrepancy fires until a check is clean
    interval: 1m
    input_series:
      - {series: 'holdfast_alerts_firing{job="shop",kind="discrepancy"}', values: 0 1 0}
      - {series: 'holdfast_alerts_firing{job="shop",kind="sku_failures"}', values: 1 1 1}
    alert_rule_test:
      - {eval_time: 0m, alertname: HoldfastDiscrepancy}
      - {eval_time: 2m, alertname: HoldfastDiscrepancy}
      - eval_time: 1m
        alertname: HoldfastDiscrepancy
        exp_alerts:
          - exp_labels: {job: shop, severity: critical}
            exp_annotations:
              summary: "Discrepancies found by a check: 1. Run holdfast check."
