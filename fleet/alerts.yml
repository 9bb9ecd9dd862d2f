# Prometheus alert rules for a scrape job named svmsoak. Conformance warnings, which most drivers earn, raise none.
groups:
  - name: svmsoak
    rules:
      - alert: SvmsoakDeviceFailed
        expr: svmsoak_device_verdict{verdict="fail"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} failed"

      # A run can fail with no device to blame, or be followed by another between two scrapes.
      - alert: SvmsoakRunFailed
        expr: >-
          (svmsoak_last_failed_run_id == svmsoak_run_id
            or svmsoak_last_failed_run_id > min_over_time(svmsoak_last_failed_run_id[1h]))
          unless on (job, instance) svmsoak_device_verdict{verdict="fail"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Run {{ $value }} on {{ $labels.instance }} failed"

      - alert: SvmsoakRunIncomplete
        expr: svmsoak_run_verdict{verdict="incomplete"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The run on {{ $labels.instance }} tested less than was asked"

      - alert: SvmsoakDown
        expr: up{job="svmsoak"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer; the load may have crashed the machine"

      - alert: SvmsoakStoreFailing
        expr: svmsoak_store_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store its results"

      - alert: SvmsoakStalled
        expr: >-
          sum by (job, instance, device) (rate(svmsoak_verified_bytes_total[5m])) == 0
          and svmsoak_device_testing == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} is under test and verifies nothing"

      - alert: SvmsoakDeviceWarning
        expr: svmsoak_findings_total{severity="warning", class=~"hardware|degraded|leak|slowdown"} > 0
        labels: {severity: warning}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} has a {{ $labels.class }} warning"

      - alert: SvmsoakDeviceHot
        expr: >-
          svmsoak_core_celsius >= svmsoak_core_limit_celsius - 2
          or svmsoak_memory_celsius >= svmsoak_memory_limit_celsius - 2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} stays near its temperature limit"
