#!/bin/bash
# /metrics, the alert rules and the Grafana dashboard's queries, with promtool and a real Prometheus.
# shellcheck source=tests/integration/lib-reports.sh
. "$(dirname "$0")/lib-reports.sh"

readonly FLEET=$SOURCE_DIR/fleet

expect_metric() { # LINE
	grep -qxF "svmsoak_$1" answer || fail "no $1 in:"$'\n'"$(grep -v '^#' answer)"
}

test_metrics_agree_with_the_run() {
	pose_as_card_with_sensors
	inject dropped-fill 5
	start_daemon --no-autostart "${ONE_PAIR[@]}"
	[[ $(get /metrics -D headers) == 200 ]]
	expect_text headers 'text/plain; version=0.0.4'
	expect_metric 'state{state="idle"} 1'
	expect_no_text answer svmsoak_run_verdict

	client 0 start --stop-on-failure --label 'a "b" \c'
	client 1 wait --json
	local device
	device="device=$(jq '.devices[0].id' out)"
	[[ $(get /metrics) == 200 ]]
	expect_metric 'run_info{label="a \"b\" \\c",profile="none",duration="forever"} 1'
	expect_metric 'last_failed_run_id 1'
	expect_metric "device_verdict{$device,verdict=\"fail\"} 1"
	expect_metric "device_verdict{$device,verdict=\"pass\"} 0"
	expect_metric "device_action{$device,action=\"report_driver\"} 1"
	expect_metric "device_unwatched{$device} $(jq '.devices[0].unwatched | length' out)"
	expect_metric "findings_total{$device,class=\"miscompare\",severity=\"failure\"} $(jq '.devices[0].failures' out)"
	expect_metric "moved_bytes_total{$device,workload=\"fill\",kind=\"coarse\"} $(jq '.devices[0].workloads[0].bytes_moved' out)"
	expect_no_text answer 'svmsoak_core_celsius{'
	mv answer before

	stop_daemon
	start_daemon --no-autostart
	[[ $(get /metrics) == 200 ]]
	diff before answer
	stop_daemon
}

test_retest_of_one_card_leaves_the_others_metrics() {
	export POCL_DEVICES='pthread pthread' FAULT_DEVICE=1
	inject dropped-fill 1 1
	start_daemon "${ONE_PAIR[@]}" --duration 0.3s
	client 1 wait --json
	local sound bad
	sound="device=$(jq '.devices[0].id' out)" bad="device=$(jq '.devices[1].id' out)"
	[[ $(get /metrics) == 200 ]]
	expect_metric "device_verdict{$bad,verdict=\"fail\"} 1"
	grep -F "$bad" answer >before
	expect_text before 'class="miscompare"'

	expect_unchanged() {
		[[ $(get /metrics) == 200 ]]
		grep -F "$bad" answer | diff before -
	}
	client 0 start --devices 0 --duration forever
	expect_unchanged
	await_testing 0
	expect_unchanged
	expect_metric "device_run_id{$sound} 2"
	[[ -z $(grep -v '^#' answer | sed 's/ [^ ]*$//' | sort | uniq -d) ]] || fail "a series is there twice"
	stop_daemon
	unset OPENCL_LAYERS
	start_daemon --no-autostart "${ONE_PAIR[@]}" --duration 0.3s
	expect_unchanged

	client 0 start --devices 1
	client 0 wait
	[[ $(get /metrics) == 200 ]]
	expect_metric "device_verdict{$bad,verdict=\"fail\"} 0"
	expect_metric "device_run_id{$sound} 2"
	expect_no_text answer 'class="miscompare"'
	stop_daemon
}

test_each_alert_fires_for_its_cause_alone() {
	need promtool prometheus
	promtool check rules "$FLEET/alerts.yml"
	promtool test rules "$SOURCE_DIR/tests/data/alert-cases.yml"
}

# The rules are the shipped ones, without their waiting.
start_prometheus() {
	sed '/^ *for:/d; s/\[5m\]/[2s]/' "$FLEET/alerts.yml" >alerts.yml
	cat >prometheus.yml <<-END
		global: {scrape_interval: 500ms, evaluation_interval: 250ms}
		rule_files: [alerts.yml]
		scrape_configs: [{job_name: svmsoak, static_configs: [{targets: ["${url#http://}"]}]}]
	END
	in_background prometheus --config.file prometheus.yml --storage.tsdb.path series --web.listen-address 127.0.0.1:0 \
		2>prometheus.log
	eventually grep -q 'ready to receive' prometheus.log
	prometheus=http://$(grep -oE -m1 '127\.0\.0\.1:[1-9][0-9]*' prometheus.log)
}

has_data() { # QUERY
	curl -sS --max-time 10 "$prometheus/api/v1/query" --data-urlencode "query=$1" >result && json_is result '.data.result[0]'
}

await_alert() { # NAME
	eventually has_data "ALERTS{alertname=\"Svmsoak$1\", alertstate=\"firing\"}"
	echo "Svmsoak$1" >>fired
}

test_prometheus_raises_every_alert_and_answers_every_panel() {
	need prometheus prometheus
	pose_as_card_with_sensors
	set_sensors remap_failed=0 remap_pending=0 rows_remapped_{un,}corrected=0 pcie_replays=0 pcie_{max_,}width=16 \
		pcie_{max_,}generation=5 nvlinks=1111 nvlink_{replays,recoveries,crc_errors}=0
	DISGUISE_NAME=$AWKWARD_TEXT start_daemon "${ONE_PAIR[@]}" --label "$AWKWARD_TEXT" --hang-timeout 1h
	start_prometheus
	await_testing 0
	[[ $(get /metrics) == 200 ]]
	promtool check metrics <answer
	eventually has_data 'rate(svmsoak_verified_bytes_total[2s]) > 0 unless on () ALERTS'
	has_data svmsoak_device_info
	[[ $(jq -r '.data.result[0].metric.name' result) == "$AWKWARD_TEXT" ]] || fail "the name came out as $(cat result)"

	local worker query
	worker=$(worker_of "$daemon")
	kill -STOP "$worker"
	set_sensors core_celsius=89 ecc_corrected=3 pcie_width=8 throttle_bits=32
	await_alert LinkNarrow
	await_alert DeviceThrottled
	await_alert DeviceHot
	await_alert DeviceWarning
	await_alert Stalled
	kill -CONT "$worker"
	set_sensors ecc_uncorrected=1 remap_pending=1 remap_failed=1
	await_alert DeviceFailed
	await_alert DeviceNeedsAction
	await_alert DeviceNeedsReset
	await_alert DeviceWornOut

	jq -r '.panels[].targets[].expr | gsub("\\$instance"; ".*") | gsub("\\$__rate_interval"; "1m")' \
		"$FLEET/grafana.json" >queries
	jq -r '.templating.list[].query | capture("label_values\\((?<series>.*),").series' "$FLEET/grafana.json" >>queries
	(($(wc -l <queries) > 10))
	while read -r query; do
		# These few seconds of one workload measure no rate, so there the metric need only exist.
		[[ $query != svmsoak_measured_* ]] || { expect_text answer "# TYPE ${query%%{*} gauge" && continue; }
		has_data "$query" || fail "no data for $query"
	done <queries

	client 0 stop
	set_sensors remap_pending=0 remap_failed=0
	client 0 start
	await_alert RunFailed
	await_testing 0
	prlimit --pid "$daemon" --fsize=4096:
	client 0 stop
	await_alert StoreFailing
	await_alert RunIncomplete
	kill_daemon
	await_alert Down
	diff <(sort fired) <(sed -n 's/.*- alert: //p' "$FLEET/alerts.yml" | sort)
}

run_tests
