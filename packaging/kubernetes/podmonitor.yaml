# Has the Prometheus Operator scrape the DaemonSet and the sidecars in this namespace.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: heapwatch
spec:
  selector:
    matchLabels:
      heapwatch/scrape: 'true'
  podMetricsEndpoints:
    - port: heapwatch
      path: /metrics
      interval: 30s
      # A series names the pod and namespace of its target, which are not heapwatch's own.
      honorLabels: true
      authorization:
        credentials: { name: heapwatch-tokens, key: metrics }
      relabelings:
        - { targetLabel: job, replacement: heapwatch }
        - { sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node }
