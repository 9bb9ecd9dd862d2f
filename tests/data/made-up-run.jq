# A made-up run of an hour on two cards, of which the second fails. It has a sample every $step seconds.

def time_at($seconds): 1767225600 + $seconds | todate;

def reading($seconds; $warmth): {
	core_celsius: (70 + $warmth - 30 / (1 + $seconds / 60) + 2 * ($seconds / 90 | sin) | round),
	core_limit_celsius: 87, memory_celsius: (78 + $warmth - 35 / (1 + $seconds / 90) | round),
	memory_limit_celsius: 95, power_watts: (560 + 60 * ($seconds / 70 | sin) | round), power_limit_watts: 700,
	core_mhz: 1980, memory_mhz: 2619, throttle: [], memory_used_bytes: 76600000000, ecc_corrected: 0,
	ecc_uncorrected: 0, lifetime_ecc_corrected: 4, lifetime_ecc_uncorrected: 0, rows_remapped_corrected: 0,
	rows_remapped_uncorrected: 0, remap_pending: false, remap_failed: false, pcie_replays: 0};

def ran($name; $bytes): {name: $name, kind: "coarse", state: "ran", rounds: 900, operations: 64000,
	bytes_moved: $bytes, bytes_verified: ($bytes / 2), overlaps: 0, inconclusive: 0, refused: 0, failures: 0,
	warnings: 0};

def device($index): {
	id: "card-\($index)", name: "Example GPU", type: "gpu", platform: "Example", driver: "1.9", opencl: "OpenCL 3.0",
	pci: "0000:3\($index):00.0", serial: "SN000\($index)", vbios: "96.00.01", index: $index,
	memory_bytes: 85017493504, in_host_memory: false, svm: true, verdict: "pass", phase: "ended", threads: 4,
	budget_bytes: 76515744153, covered_bytes: 76515744153, tested_seconds: 3600, failures: 0, notes: [],
	sensors_at_start: reading(0; 0), sensors: reading(3600; 0),
	workloads: [ran("sweep"; 2700000000000000), ran("fill"; 900000000000000), ran("args"; 1000) + {warnings: 80},
		(("sweep", "fill", "args")
			| {name: ., kind: "fine", state: "skipped", reason: "the device has no fine-grain SVM"})]};

def warning($index; $seconds): {time: time_at($seconds), device: "card-\($index)", workload: "args", kind: "coarse",
	class: "conformance", severity: "warning", check: "args.rebind", count: 40, seed: "0x5eed", round: $seconds,
	message: "a launch was refused after its pointers were bound anew"};

def miscompare($seconds): {time: time_at($seconds), device: "card-1", kind: "coarse", class: "miscompare",
	severity: "failure", count: 1, seed: "0x5eed", round: $seconds, sensors: reading($seconds; 0)};

{
	id: 7, state: "ended", verdict: "fail",
	reasons: ["GPU 1: 1 miscompare in sweep on coarse memory", "GPU 1: 1 miscompare in fill on coarse memory"],
	plan: {profile: "none", devices: ["gpu"], duration: "1h", workloads: ["all"], kinds: ["all"], memory: "auto",
		threads: "auto", seed: "0x5eed", stop_on_failure: false, strict: false, label: "rack 4"},
	host: {name: "lab4", kernel: "6.8.0"}, started: time_at(0), ended: time_at(3601), tested_seconds: 3600,
	devices: [device(0), (device(1) | .verdict = "fail" | .failures = 2 | .workloads[0, 1].failures = 1)],
	failures: [warning(0, 1; 3, 9),
		miscompare(900) + {workload: "sweep", check: "sweep.pattern", message: "the device found 1 wrong word",
			block: 7, offset: "0xc0002", expected: "0xce", actual: "0xde",
			diagnosis: {summary: "bit 20 stuck at 1 at one address", cause: "stuck_cell", wrong_bytes: 1,
				bits: [{bit: 20, to_one: 1, to_zero: 0}], range_count: 1,
				ranges: [{offset: "0xc0002", length: 1}]}},
		miscompare(2700) + {workload: "fill", check: "fill.guard", message: "the host found 1 wrong byte",
			offset: "0x40001", expected: "0x31", actual: "0x11"}]
		| to_entries | map({id: (.key + 1)} + .value),
	samples: [(range($step; 3600; $step), 3600) as $seconds | (0, 1) | {time: time_at($seconds), device: "card-\(.)",
		phase: "testing", tested_seconds: $seconds, operations: (53 * $seconds),
		bytes_moved: (1e12 * $seconds + 9e12 * ($seconds / 70 | sin) | round), bytes_verified: (5e11 * $seconds),
		failures: 0, operations_per_second: 53, bytes_per_second: 1000000000000, sensors: reading($seconds; 0)}]
		| to_entries | map({id: (.key + 1)} + .value)
}
