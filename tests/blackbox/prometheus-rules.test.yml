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

  - name: a sink is behind when the server says so, on however many nodes
    interval: 1m
    input_series:
      - {series: 'holdfast_alerts_firing{job="shop",instance="a",kind="sink_lag"}', values: 0 1 0}
      - {series: 'holdfast_alerts_firing{job="shop",instance="b",kind="sink_lag"}', values: 0 1 0}
      - {series: 'holdfast_alerts_firing{job="shop",kind="sink_rejections"}', values: 1 1 1}
    alert_rule_test:
      - {eval_time: 0m, alertname: HoldfastSinkLag}
      - {eval_time: 2m, alertname: HoldfastSinkLag}
      - eval_time: 1m
        alertname: HoldfastSinkLag
        exp_alerts:
          - exp_labels: {job: shop, severity: warning}
            exp_annotations:
              summary: "Sinks that are behind: 1. GET /v1/alerts names them."

  - name: parked events fire for their sink until they are dealt with
    interval: 1m
    input_series:
      - {series: 'holdfast_sink_parked{job="shop",instance="a",sink="erp"}', values: 0 3 0}
      - {series: 'holdfast_sink_parked{job="shop",instance="b",sink="erp"}', values: 0 3 0}
      - {series: 'holdfast_sink_parked{job="shop",instance="a",sink="mail"}', values: 0 0 0}
    alert_rule_test:
      - {eval_time: 0m, alertname: HoldfastSinkRejections}
      - {eval_time: 2m, alertname: HoldfastSinkRejections}
      - eval_time: 1m
        alertname: HoldfastSinkRejections
        exp_alerts:
          - exp_labels: {job: shop, sink: erp, severity: critical}
            exp_annotations:
              summary: "Parked events or refused SKUs of the sink erp: 3."

  - name: a new dead letter fires for a while, and a refusal does not
    interval: 1m
    input_series:
      - series: 'holdfast_consumer_messages_total{job="shop",consumer="checkout",result="dead"}'
        values: 4 4 5+0x20
      - series: 'holdfast_consumer_messages_total{job="shop",consumer="checkout",result="refused"}'
        values: 0+9x22
    alert_rule_test:
      - {eval_time: 1m, alertname: HoldfastDeadLetters}
      - {eval_time: 20m, alertname: HoldfastDeadLetters}
      - eval_time: 2m
        alertname: HoldfastDeadLetters
        exp_alerts:
          - exp_labels: {job: shop, consumer: checkout, severity: warning}
            exp_annotations:
              summary: "The consumer checkout has new dead letters."

  - name: a consumer fires once every node has been cut off for two minutes
    interval: 1m
    input_series:
      - series: 'holdfast_consumer_connected{job="shop",instance="a",consumer="checkout"}'
        values: 0+0x7
      - series: 'holdfast_consumer_connected{job="shop",instance="b",consumer="checkout"}'
        values: 1 1 1 1 0 0 0 1
    alert_rule_test:
      - {eval_time: 3m, alertname: HoldfastConsumerCutOff}
      - {eval_time: 5m, alertname: HoldfastConsumerCutOff}
      - {eval_time: 7m, alertname: HoldfastConsumerCutOff}
      - eval_time: 6m
        alertname: HoldfastConsumerCutOff
        exp_alerts:
          - exp_labels: {job: shop, consumer: checkout, severity: critical}
            exp_annotations:
              summary: "No node's consumer checkout is connected to its broker."
