# For promtool: each instance has one thing wrong with it, and "sound", "paused" and "restarted" have none.
rule_files: [../../fleet/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="svmsoak", instance="sound"}', values: 1x30}
      - {series: 'svmsoak_run_id{instance="sound"}', values: 5x30}
      - {series: 'svmsoak_last_failed_run_id{instance="sound"}', values: 3x30}
      - {series: 'svmsoak_store_failing{instance="sound"}', values: 0x30}
      - {series: 'svmsoak_run_verdict{instance="sound", verdict="incomplete"}', values: 0x27 1 1 1}
      - {series: 'svmsoak_device_verdict{instance="sound", device="a", verdict="fail"}', values: 0x30}
      - {series: 'svmsoak_device_verdict{instance="sound", device="a", verdict="pending"}', values: 1x30}
      - {series: 'svmsoak_device_testing{instance="sound", device="a"}', values: 1x30}
      - {series: 'svmsoak_verified_bytes_total{instance="sound", device="a", workload="sweep"}', values: 0+9x30}
      - {series: 'svmsoak_verified_bytes_total{instance="sound", device="a", workload="large"}', values: 9x30}
      - {series: 'svmsoak_findings_total{instance="sound", class="conformance", severity="warning"}', values: 0+9x30}
      - {series: 'svmsoak_core_celsius{instance="sound", device="a"}', values: 84x28 87 87}
      - {series: 'svmsoak_core_limit_celsius{instance="sound", device="a"}', values: 87x30}
      - {series: 'svmsoak_device_testing{instance="paused", device="a"}', values: 0x30}
      - {series: 'svmsoak_verified_bytes_total{instance="paused", device="a"}', values: 9x30}
      - {series: 'up{job="svmsoak", instance="restarted"}', values: 1x28 0 0}

      - {series: 'svmsoak_device_verdict{instance="bad-card", device="a", verdict="fail"}', values: 0x29 1}
      - {series: 'svmsoak_last_failed_run_id{instance="bad-card"}', values: 0x29 5}
      - {series: 'svmsoak_run_id{instance="bad-card"}', values: 5x30}
      - {series: 'svmsoak_last_failed_run_id{instance="no-device"}', values: 5x30}
      - {series: 'svmsoak_run_id{instance="no-device"}', values: 5x30}
      - {series: 'svmsoak_last_failed_run_id{instance="between-scrapes"}', values: 0x20 5x9}
      - {series: 'svmsoak_run_id{instance="between-scrapes"}', values: 4x20 6x9}
      - {series: 'svmsoak_run_verdict{instance="cut-short", verdict="incomplete"}', values: 1x30}
      - {series: 'up{job="svmsoak", instance="gone"}', values: 1x20 0x9}
      - {series: 'svmsoak_store_failing{instance="full"}', values: 1x30}
      - {series: 'svmsoak_device_testing{instance="stuck", device="a"}', values: 1x30}
      - {series: 'svmsoak_verified_bytes_total{instance="stuck", device="a"}', values: 9x30}
      - {series: 'svmsoak_findings_total{instance="leaky", class="leak", severity="warning"}', values: 1x30}
      - {series: 'svmsoak_findings_total{instance="narrow", class="degraded", severity="warning"}', values: 1x30}
      - {series: 'svmsoak_core_celsius{instance="hot-core", device="a"}', values: 85x30}
      - {series: 'svmsoak_core_limit_celsius{instance="hot-core", device="a"}', values: 87x30}
      - {series: 'svmsoak_memory_celsius{instance="hot-memory", device="a"}', values: 95x30}
      - {series: 'svmsoak_memory_limit_celsius{instance="hot-memory", device="a"}', values: 95x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="SvmsoakDeviceFailed", instance="bad-card"}', value: 1}
          - {labels: '{alertname="SvmsoakRunFailed", instance="no-device"}', value: 1}
          - {labels: '{alertname="SvmsoakRunFailed", instance="between-scrapes"}', value: 1}
          - {labels: '{alertname="SvmsoakRunIncomplete", instance="cut-short"}', value: 1}
          - {labels: '{alertname="SvmsoakDown", instance="gone"}', value: 1}
          - {labels: '{alertname="SvmsoakStoreFailing", instance="full"}', value: 1}
          - {labels: '{alertname="SvmsoakStalled", instance="stuck"}', value: 1}
          - {labels: '{alertname="SvmsoakDeviceWarning", instance="leaky"}', value: 1}
          - {labels: '{alertname="SvmsoakDeviceWarning", instance="narrow"}', value: 1}
          - {labels: '{alertname="SvmsoakDeviceHot", instance="hot-core"}', value: 1}
          - {labels: '{alertname="SvmsoakDeviceHot", instance="hot-memory"}', value: 1}
