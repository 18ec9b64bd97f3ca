# Each alert's `dashboard` annotation opens the view behind it, given that the daemon has an --external-url.
groups:
  - name: heapwatch
    rules:
      - alert: HeapwatchNearLimit
        expr: |
          (heapwatch_limit_used_ratio > 0.9)
          * on (job, instance, service_name, replica) group_left (url) heapwatch_target_info
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.service_name }} uses {{ $value | humanizePercentage }} of its memory limit'
          dashboard: '{{ with $labels.url }}{{ . }}/memory{{ end }}'

      # The counter first appears at 1, which increase() does not see.
      - alert: HeapwatchOomKill
        expr: |
          (
            increase(heapwatch_target_exits_total{reason="oom_kill"}[15m]) > 0
            or heapwatch_target_exits_total{reason="oom_kill"}
              unless last_over_time(heapwatch_target_exits_total[1h] offset 15m)
          )
          * on (job, instance) group_left (url) heapwatch_daemon_info
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.service_name }} was killed for lack of memory; its last snapshots are kept'
          dashboard: '{{ with $labels.url }}{{ . }}/#/?filter={{ $labels.service_name | urlquery }}{{ end }}'

      # An hour's lowest point leaves out what the work in hand holds.
      - record: heapwatch:in_use_bytes:min1h
        expr: min_over_time(heapwatch_live_bytes[1h])
        labels: { memory: managed, view: compare }
      - record: heapwatch:in_use_bytes:min1h
        expr: min_over_time(heapwatch_malloc_in_use_bytes[1h])
        labels: { memory: unmanaged, view: unmanaged }

      # It rose by 5% and 16 MiB in each of the last two hours, both of which lie after a warm-up.
      - alert: HeapwatchSustainedGrowth
        expr: |
          (
            heapwatch:in_use_bytes:min1h > 1.05 * heapwatch:in_use_bytes:min1h offset 1h + 16 * 2^20
            and heapwatch:in_use_bytes:min1h offset 1h > 1.05 * heapwatch:in_use_bytes:min1h offset 2h + 16 * 2^20
            and on (job, instance, service_name, replica) time() - heapwatch_target_start_time_seconds > 3.5 * 3600
          )
          * on (job, instance, service_name, replica) group_left (url) heapwatch_target_info
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The {{ $labels.memory }} memory of {{ $labels.service_name }} has grown for hours'
          dashboard: '{{ with $labels.url }}{{ . }}/{{ $labels.view }}{{ end }}'

      - alert: HeapwatchCriticalFinding
        expr: |
          heapwatch_finding{severity="critical"}
          * on (job, instance, service_name, replica) group_left (url) heapwatch_target_info
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.service_name }} has a critical finding: {{ $labels.kind }}'
          dashboard: '{{ with $labels.url }}{{ . }}/summary{{ end }}'

      - alert: HeapwatchWarningFinding
        expr: |
          heapwatch_finding{severity="warning"}
          * on (job, instance, service_name, replica) group_left (url) heapwatch_target_info
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.service_name }} has a warning, such as a leak: {{ $labels.kind }}'
          dashboard: '{{ with $labels.url }}{{ . }}/summary{{ end }}'

      - alert: HeapwatchSnapshotsStale
        expr: |
          (
            heapwatch_snapshot_age_seconds > 3 * heapwatch_snapshot_interval_seconds
            or heapwatch_snapshot_failures_total > 0 unless heapwatch_snapshot_age_seconds
            or heapwatch_captures_suspended == 1
          )
          * on (job, instance, service_name, replica) group_left (url) heapwatch_target_info
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Snapshots of {{ $labels.service_name }} are not being taken'
          dashboard: '{{ with $labels.url }}{{ . }}/process{{ end }}'

      # A process that is only observed lacks its heap by choice.
      - alert: HeapwatchSnapshotsIncomplete
        expr: |
          (heapwatch_snapshot_complete == 0 unless heapwatch_observe_only == 1)
          * on (job, instance, service_name, replica) group_left (url) heapwatch_target_info
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: 'Snapshots of {{ $labels.service_name }} lack a part; the latest says why'
          dashboard: '{{ with $labels.url }}{{ . }}/summary{{ end }}'

      # A daemon that is down exports no URL, so this takes the last one seen, if any was.
      - alert: HeapwatchDown
        expr: |
          (up{job="heapwatch"} == 0 or heapwatch_daemon_healthy == 0)
          * on (job, instance) group_left (url) topk by (job, instance) (1, last_over_time(heapwatch_daemon_info[1d]))
          or on (job, instance) up{job="heapwatch"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'heapwatch on {{ $labels.instance }} is down or unhealthy'
          dashboard: '{{ with $labels.url }}{{ . }}/healthz{{ end }}'
