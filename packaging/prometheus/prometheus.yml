# Scrapes a fleet. Start each daemon with the same --metrics-token-file, with --tls-cert and --tls-key, and with
# an --external-url whose host is its name below. Paths are relative to this file.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: heapwatch
    scrape_interval: 30s
    scheme: https
    authorization:
      credentials_file: heapwatch-metrics.token
    tls_config:
      ca_file: heapwatch-ca.pem
    static_configs:
      - targets: [host-1.example.com:7878, host-2.example.com:7878]
