# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: near the limit for five minutes
    interval: 1m
    input_series:
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="shop", replica="0", url="https://a.example/#/targets/t-shop"}', values: 1x300 }
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="calm", replica="0", url="https://a.example/#/targets/t-calm"}', values: 1x300 }
      - { series: 'heapwatch_limit_used_ratio{job="heapwatch", instance="a", service_name="shop", replica="0"}', values: 0.95x20 }
      - { series: 'heapwatch_limit_used_ratio{job="heapwatch", instance="a", service_name="calm", replica="0"}', values: 0.89x20 }
    alert_rule_test:
      - eval_time: 4m
        alertname: HeapwatchNearLimit
        exp_alerts: []
      - eval_time: 6m
        alertname: HeapwatchNearLimit
        exp_alerts:
          - exp_labels: { job: heapwatch, instance: a, service_name: shop, replica: 0, severity: critical,
              url: 'https://a.example/#/targets/t-shop' }
            exp_annotations:
              summary: 'shop uses 95% of its memory limit'
              dashboard: 'https://a.example/#/targets/t-shop/memory'

  - name: the first OOM kill, a quiet time, and the second
    interval: 1m
    input_series:
      - { series: 'heapwatch_daemon_info{job="heapwatch", instance="a", url="https://a.example"}', values: 1x100 }
      - { series: 'heapwatch_target_exits_total{job="heapwatch", instance="a", service_name="shop", reason="oom_kill"}', values: _x20 1x40 2x30 }
      - { series: 'heapwatch_target_exits_total{job="heapwatch", instance="a", service_name="shop", reason="exited"}', values: 1+1x100 }
    alert_rule_test:
      - eval_time: 19m
        alertname: HeapwatchOomKill
        exp_alerts: []
      - eval_time: 21m
        alertname: HeapwatchOomKill
        exp_alerts:
          - exp_labels: { job: heapwatch, instance: a, service_name: shop, reason: oom_kill, severity: critical,
              url: 'https://a.example' }
            exp_annotations:
              summary: 'shop was killed for lack of memory; its last snapshots are kept'
              dashboard: 'https://a.example/#/?filter=shop'
      - eval_time: 50m
        alertname: HeapwatchOomKill
        exp_alerts: []
      - eval_time: 65m
        alertname: HeapwatchOomKill
        exp_alerts:
          - exp_labels: { job: heapwatch, instance: a, service_name: shop, reason: oom_kill, severity: critical,
              url: 'https://a.example' }
            exp_annotations:
              summary: 'shop was killed for lack of memory; its last snapshots are kept'
              dashboard: 'https://a.example/#/?filter=shop'

  - name: a leak, beside a cache that has filled
    interval: 1m
    input_series:
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="shop", replica="0", url="https://a.example/#/targets/t-shop"}', values: 1x300 }
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="cache", replica="0", url="https://a.example/#/targets/t-cache"}', values: 1x300 }
      - { series: 'heapwatch_target_start_time_seconds{job="heapwatch", instance="a", service_name="shop", replica="0"}', values: 0x300 }
      - { series: 'heapwatch_target_start_time_seconds{job="heapwatch", instance="a", service_name="cache", replica="0"}', values: 0x300 }
      - { series: 'heapwatch_live_bytes{job="heapwatch", instance="a", service_name="shop", replica="0"}', values: 100000000+1000000x300 }
      - { series: 'heapwatch_live_bytes{job="heapwatch", instance="a", service_name="cache", replica="0"}', values: 100000000+5000000x90 550000000x210 }
    alert_rule_test:
      - eval_time: 3h
        alertname: HeapwatchSustainedGrowth
        exp_alerts: []
      - eval_time: 4h
        alertname: HeapwatchSustainedGrowth
        exp_alerts:
          - exp_labels: { job: heapwatch, instance: a, service_name: shop, replica: 0, severity: warning,
              memory: managed, view: compare, url: 'https://a.example/#/targets/t-shop' }
            exp_annotations:
              summary: 'The managed memory of shop has grown for hours'
              dashboard: 'https://a.example/#/targets/t-shop/compare'

  - name: a finding, by its severity
    interval: 1m
    input_series:
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="shop", replica="0", url="https://a.example/#/targets/t-shop"}', values: 1x300 }
      - { series: 'heapwatch_finding{job="heapwatch", instance="a", service_name="shop", replica="0", kind="near_limit", severity="critical"}', values: 1x5 }
      - { series: 'heapwatch_finding{job="heapwatch", instance="a", service_name="shop", replica="0", kind="pinning", severity="warning"}', values: 1x5 }
    alert_rule_test:
      - eval_time: 2m
        alertname: HeapwatchCriticalFinding
        exp_alerts:
          - exp_labels: { job: heapwatch, instance: a, service_name: shop, replica: 0, severity: critical,
              kind: near_limit, url: 'https://a.example/#/targets/t-shop' }
            exp_annotations:
              summary: 'shop has a critical finding: near_limit'
              dashboard: 'https://a.example/#/targets/t-shop/summary'
      - eval_time: 2m
        alertname: HeapwatchWarningFinding
        exp_alerts:
          - exp_labels: { job: heapwatch, instance: a, service_name: shop, replica: 0, severity: warning,
              kind: pinning, url: 'https://a.example/#/targets/t-shop' }
            exp_annotations:
              summary: 'shop has a warning, such as a leak: pinning'
              dashboard: 'https://a.example/#/targets/t-shop/summary'

  - name: stale snapshots, and none at all, but not where there is no schedule
    interval: 1m
    input_series:
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="shop", replica="0", url="https://a.example/#/targets/t-shop"}', values: 1x300 }
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="failing", replica="0", url="https://a.example/#/targets/t-failing"}', values: 1x300 }
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="manual", replica="0", url="https://a.example/#/targets/t-manual"}', values: 1x300 }
      - { series: 'heapwatch_snapshot_age_seconds{job="heapwatch", instance="a", service_name="shop", replica="0"}', values: 0+60x40 }
      - { series: 'heapwatch_snapshot_interval_seconds{job="heapwatch", instance="a", service_name="shop", replica="0"}', values: 300x40 }
      - { series: 'heapwatch_snapshot_failures_total{job="heapwatch", instance="a", service_name="failing", replica="0"}', values: 0x10 1x30 }
      - { series: 'heapwatch_snapshot_age_seconds{job="heapwatch", instance="a", service_name="manual", replica="0"}', values: 0+60x40 }
    alert_rule_test:
      - eval_time: 20m
        alertname: HeapwatchSnapshotsStale
        exp_alerts: []
      - eval_time: 30m
        alertname: HeapwatchSnapshotsStale
        exp_alerts:
          - exp_labels: { job: heapwatch, instance: a, service_name: shop, replica: 0, severity: warning,
              url: 'https://a.example/#/targets/t-shop' }
            exp_annotations:
              summary: 'Snapshots of shop are not being taken'
              dashboard: 'https://a.example/#/targets/t-shop/process'
          - exp_labels: { job: heapwatch, instance: a, service_name: failing, replica: 0, severity: warning,
              url: 'https://a.example/#/targets/t-failing' }
            exp_annotations:
              summary: 'Snapshots of failing are not being taken'
              dashboard: 'https://a.example/#/targets/t-failing/process'

  - name: incomplete for long, but not once, nor by choice
    interval: 1m
    input_series:
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="shop", replica="0", url="https://a.example/#/targets/t-shop"}', values: 1x300 }
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="once", replica="0", url="https://a.example/#/targets/t-once"}', values: 1x300 }
      - { series: 'heapwatch_snapshot_complete{job="heapwatch", instance="a", service_name="shop", replica="0"}', values: 0x30 }
      - { series: 'heapwatch_snapshot_complete{job="heapwatch", instance="a", service_name="once", replica="0"}', values: 1x15 0x5 1x10 }
      - { series: 'heapwatch_observe_only{job="heapwatch", instance="a", service_name="shop", replica="0"}', values: 0x30 }
      - { series: 'heapwatch_target_info{job="heapwatch", instance="a", service_name="pay", replica="0"}', values: 1x30 }
      - { series: 'heapwatch_snapshot_complete{job="heapwatch", instance="a", service_name="pay", replica="0"}', values: 0x30 }
      - { series: 'heapwatch_observe_only{job="heapwatch", instance="a", service_name="pay", replica="0"}', values: 1x30 }
    alert_rule_test:
      - eval_time: 21m
        alertname: HeapwatchSnapshotsIncomplete
        exp_alerts:
          - exp_labels: { job: heapwatch, instance: a, service_name: shop, replica: 0, severity: warning,
              url: 'https://a.example/#/targets/t-shop' }
            exp_annotations:
              summary: 'Snapshots of shop lack a part; the latest says why'
              dashboard: 'https://a.example/#/targets/t-shop/summary'

  - name: a daemon that went down, and one that was never up
    interval: 1m
    input_series:
      - { series: 'heapwatch_daemon_info{job="heapwatch", instance="a", url="https://a.example"}', values: 1x10 }
      - { series: 'up{job="heapwatch", instance="a"}', values: 1x10 0x30 }
      - { series: 'up{job="heapwatch", instance="b"}', values: 0x40 }
      - { series: 'up{job="heapwatch", instance="c"}', values: 1x40 }
    alert_rule_test:
      - eval_time: 30m
        alertname: HeapwatchDown
        exp_alerts:
          - exp_labels: { job: heapwatch, instance: a, severity: warning, url: 'https://a.example' }
            exp_annotations:
              summary: 'heapwatch on a is down or unhealthy'
              dashboard: 'https://a.example/healthz'
          - exp_labels: { job: heapwatch, instance: b, severity: warning }
            exp_annotations:
              summary: 'heapwatch on b is down or unhealthy'
              dashboard: ''
