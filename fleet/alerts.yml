# Prometheus alert rules for a scrape job named svmsoak. Conformance warnings, which most drivers earn, raise none.
groups:
  - name: svmsoak
    rules:
      - alert: SvmsoakDeviceFailed
        expr: svmsoak_device_verdict{verdict="fail"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} failed"

      # A card that passed can need an action too. Faults of the driver are no matter for whoever is on call.
      - alert: SvmsoakDeviceNeedsAction
        expr: svmsoak_device_action{action!~"none|report_driver"} == 1
        labels: {severity: warning}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} needs this action: {{ $labels.action }}"

      # A run can fail with no device to blame, or be followed by another between two scrapes.
      - alert: SvmsoakRunFailed
        expr: >-
          (svmsoak_last_failed_run_id == svmsoak_run_id
            or svmsoak_last_failed_run_id > min_over_time(svmsoak_last_failed_run_id[1h]))
          unless on (job, instance) svmsoak_device_verdict{verdict="fail"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Run {{ $value }} on {{ $labels.instance }} failed"

      # A device keeps its verdict while others are retested.
      - alert: SvmsoakRunIncomplete
        expr: >-
          max without (device) (svmsoak_run_verdict{verdict="incomplete"} == 1
            or svmsoak_device_verdict{verdict="incomplete"} == 1)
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

      - alert: SvmsoakDeviceWornOut
        expr: >-
          svmsoak_remap_failed == 1 or svmsoak_sram_threshold_exceeded == 1 or svmsoak_inforom_corrupt == 1
          or svmsoak_pages_retired >= (svmsoak_pages_retired_limit > 0)
        labels: {severity: critical}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} reports damage that it cannot repair"

      - alert: SvmsoakDeviceNeedsReset
        expr: >-
          svmsoak_remap_pending == 1 or svmsoak_repair_pending == 1
          or max without (action) (svmsoak_recovery_action{action!="none"}) == 1
          or max without (state) (svmsoak_fabric{state="failed"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} waits for a reset"

      # A link slows down at rest, and NVLinks without a bridge are down, so only the width under load is judged here.
      - alert: SvmsoakLinkNarrow
        expr: svmsoak_pcie_width < svmsoak_pcie_max_width and svmsoak_device_testing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} has only {{ $value }} PCIe lanes"

      - alert: SvmsoakDeviceThrottled
        expr: svmsoak_throttle{reason=~"thermal|power_brake|hardware"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} holds its clocks down: {{ $labels.reason }}"
