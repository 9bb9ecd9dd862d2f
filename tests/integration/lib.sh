# shellcheck shell=bash
# What the integration tests share. Each function named test_* is a test: it runs in a folder of its own, under
# set -e, and its result goes out as TAP.

: "${BUILD_DIR:?run the tests with make check}" "${SOURCE_DIR:?}"
PATH=$BUILD_DIR:$PATH
export POCL_CACHE_DIR=${TEST_KERNEL_CACHE:-$BUILD_DIR/tests/cache} no_proxy='*'
unset OPENCL_LAYERS JOURNAL_STREAM NOTIFY_SOCKET STATE_DIRECTORY

# For the programs of `replay`. A sanitized layer loads only into a sanitized one. They leave memory for the system to free.
if [[ ${SANITIZED-} ]]; then
	export CC="cc -fsanitize=address,undefined $SOURCE_DIR/tests/no-leak-check.c"
else
	unset CC
fi

# PoCL alone, whatever else this machine has. Its real cards are left out on purpose, and so are not missing.
export CUDA_VISIBLE_DEVICES=
readonly POCL_ICD=${POCL_ICD:-/etc/OpenCL/vendors/pocl.icd}
readonly SMALL=(--devices all --memory 32MiB)
# One pair, so that there is little to compile.
# shellcheck disable=SC2034
readonly ONE_PAIR=(--workloads fill --kinds coarse --threads 1)
# The checks that Debian's PoCL really breaks (docs/drivers.md). All are warnings.
# shellcheck disable=SC2034
readonly POCL_WARNINGS='["args.uses_svm_interior", "buffers.uses_svm", "query.exec_info_name", "query.exec_info_system", "query.map_flags"]'
# A dropped command also has the wrong type of event, which is a warning.
readonly FAILURES='(.failures | map(select(.severity == "failure")))'
# shellcheck disable=SC2034
readonly IN_A_ROUND='(.kind | length > 0) and (.round | type == "number") and (.seed | startswith("0x"))'
readonly SKIP_STATUS=77

fail() {
	echo "$*"
	exit 1
}

skip() {
	echo "$*"
	exit "$SKIP_STATUS"
}

expect_status() { # STATUS COMMAND...; the output goes to the files out and err
	local status=0
	"${@:2}" >out 2>err || status=$?
	((status == $1)) || fail "exit status $status, not $1, from: ${*:2}"$'\n'"$(head -c 3000 err; (describe_json out 2>/dev/null || tail -n 40 out) | head -c 6000)"
}

# A run's records say most, and come last in it.
describe_json() { # FILE
	jq -c '(.failures? | arrays | unique_by(.check)[] | [.class, .check, .kind, .message]), .' "$1"
}

# The file holds one document, and the filter gives results that are all true. jq -e would heed only the last result,
# and in version 1.6 it passes an empty file.
json_is() { # FILE FILTER
	[[ $(jq -n "[inputs] | length == 1 and ([.[0] | ($2)] | length > 0 and all)" "$1") == true ]]
}

expect_json() { # FILE FILTER
	json_is "$1" "$2" || fail "not true of $1: $2"$'\n'"$(describe_json "$1" | head -c 6000)"
}

# grep finds an empty text everywhere, and is content with any one line of several.
expect_text() { # FILE TEXT
	[[ $2 && $2 != *$'\n'* ]] || fail "the text to find in $1 must be one line, not '$2'"
	grep -qF -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(head -c 3000 "$1")"
}

expect_no_text() { # FILE TEXT
	[[ -s $1 ]] || fail "$1 is empty or missing"
	! grep -F -- "$2" "$1" || fail "'$2' is in $1"
}

# A script may set these flags for all its calls of soak, which can still override them.
usual_flags=()

# A short run whose JSON goes to the file out.
soak() { # STATUS FLAG...
	expect_status "$1" timeout 120 svmsoak run --json "${SMALL[@]}" --duration 0.3s "${usual_flags[@]}" "${@:2}"
}

# How many seconds `eventually` waits. A test with much to compile may raise it.
patience=60

eventually() { # COMMAND...
	local deadline=$((SECONDS + patience))
	until "$@"; do
		((SECONDS < deadline)) || fail "never happened: $*"$'\n'"$(tail -n 20 ./*.log 2>/dev/null)"
		sleep 0.05
	done
}

use_layer() {
	export OPENCL_LAYERS=$BUILD_DIR/svmsoak-faults.so
}

inject() { # FAULT [AT [EVERY]]
	use_layer
	export FAULT=$1 FAULT_AT=${2:-1} FAULT_EVERY=${3:-0} FAULT_LOG=$PWD/fault
	rm -f fault
}

# In `random`, a free that waits for a command which ignores its own wait list can overtake a copy. The faulty driver
# then copies freed memory. This hides the sanitizer's reports on C library calls made under PoCL, by callbacks too.
allow_driver_to_copy_freed_memory() {
	echo 'interceptor_via_lib:libpocl.so' >faulty-driver.supp
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:suppressions=$PWD/faulty-driver.supp
}

expect_fired() {
	expect_text fault "fired $FAULT"
}

# The run fails, and its first failure is the one that the filter describes.
expect_caught() { # FILTER FLAG...
	soak 1 --duration 60s --stop-on-failure --seed 1 "${@:2}"
	expect_fired
	expect_json out ".verdict == \"fail\" and (.reasons | length > 0) and (${FAILURES}[0] | $1)"
}

need_two_cores() {
	(($(nproc) > 1)) || skip "two parties cannot overlap on one core"
}

use_runtime() { # NAME, of a prefix in $TEST_RUNTIMES
	[[ -d ${TEST_RUNTIMES-}/$1/etc/OpenCL/vendors ]] || skip "TEST_RUNTIMES names no folder with the runtime $1"
	export OCL_ICD_VENDORS=$TEST_RUNTIMES/$1/etc/OpenCL/vendors
}

# For a run that must pass where the runtime has a fault that shows only now and then.
use_runtime_with_its_issues() { # NAME; sets the flags $known
	local -A files=([pocl]=pocl-7.1.txt [intel]=intel-cpu.txt)
	use_runtime "$1"
	known=(--known-issues "$SOURCE_DIR/etc/known-issues/${files[$1]}")
	[[ $1 != intel ]] || known+=(--hang-timeout 10s)
}

in_background() { # COMMAND...; its id is left in $started, and it is ended with the test
	"$@" &
	started=$!
	echo "$started" >>"$test_folder/started"
}

forget_process() { # ID
	sed -i "/^$1\$/d" "$test_folder/started"
}

expect_exit() { # STATUS ID
	local status=0
	wait "$2" || status=$?
	forget_process "$2"
	((status == $1)) || fail "exit status $status, not $1"$'\n'"$(tail -n 20 ./*.log 2>/dev/null)"
}

start_daemon() { # FLAG...; sets $daemon and $url
	touch svmsoak.conf
	: >daemon.log
	in_background svmsoakd --config svmsoak.conf --state-dir state --listen 127.0.0.1:0 "${SMALL[@]}" "$@" 2>daemon.log
	daemon=$started
	eventually grep -q 'serving http' daemon.log
	url=$(grep -oE -m1 'https?://[^/]*' daemon.log)
}

make_certificate() { # NAME
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=svmsoak \
		-addext subjectAltName=IP:127.0.0.1 -keyout "$1.key" -out "$1.crt" 2>/dev/null
}

stop_daemon() {
	kill -TERM "$daemon"
	expect_exit 0 "$daemon"
}

kill_daemon() {
	kill -KILL "$daemon"
	expect_exit 137 "$daemon"
}

client() { # STATUS COMMAND FLAG...
	expect_status "$1" timeout 120 svmsoak "${@:2}" --url "$url" --token-file state/token
}

get() { # PATH [CURL-FLAG]...; the answer goes to the file answer, and its status is printed
	curl -sS --max-time 10 -o answer -w '%{http_code}' "${@:2}" "$url$1"
}

answer_is() { # PATH FILTER
	[[ $(get "$1") == 200 ]] && json_is answer "$2"
}

expect_answer() { # PATH FILTER
	[[ $(get "$1") == 200 ]] || fail "$1 answered: $(cat answer)"
	expect_json answer "$2"
}

post() { # PATH [BODY [CURL-FLAG]...]; as get
	get "$1" -H "Authorization: Bearer $(<state/token)" --data-binary "${2-}" "${@:3}"
}

expect_post() { # STATUS FILTER PATH [BODY]
	[[ $(post "${@:3}") == "$1" ]] || fail "not $1 from $3: $(head -c 3000 answer)"
	expect_json answer "$2"
}

expect_problem() { # STATUS TEXT PATH [CURL-FLAG]...
	[[ $2 ]] || fail "every detail contains an empty text"
	[[ $(get "${@:3}" -D headers) == "$1" ]] || fail "not $1: $(head -c 3000 answer)"
	expect_text headers 'application/problem+json'
	expect_json answer ".status == $1 and (.detail | contains(\"$2\"))"
}

# The first device has verified something, and has been at it for longer than so many seconds.
await_testing() { # [SECONDS]
	eventually answer_is /v1/status ".run.devices[0] | .phase == \"testing\" and .tested_seconds > ${1:-0}
		and any(.workloads[]; .state == \"ran\")"
}

# For what a busy machine makes rare, such as an overlap. The run's JSON goes to the file out.
run_until() { # FILTER FLAG...
	start_daemon "${@:2}"
	eventually answer_is /v1/status ".run | (.devices[0].workloads | length > 0 and all(.[]; .state != \"waiting\")) and ($1)"
	client 0 stop --json
	stop_daemon
	rm -r state
}

soak_until() { # FILTER FLAG...; as run_until, and the run passes
	run_until "$@"
	expect_json out '.verdict == "pass"'
}

await_idle() {
	eventually answer_is /v1/status '.state == "idle"'
}

worker_of() { # ID
	pgrep -P "$1" -f 'svmsoak-worker soak'
}

is_gone() { # ID
	[[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

end_started_processes() {
	local id
	while read -r id; do
		kill -KILL "$id" 2>/dev/null || true
	done <"$test_folder/started"
}

run_one_test() {
	cd "$test_folder" || exit
	mkdir vendors
	cp "$POCL_ICD" vendors/
	export OCL_ICD_VENDORS=$test_folder/vendors
	# A card is locked under its UUID, so tests that run side by side must not pose as the same one.
	export DISGUISE_SERIAL=$BASHPID
	: >started
	trap end_started_processes EXIT
	"$1"
}

run_tests() {
	local names name number=0 status
	if [[ ! -f $POCL_ICD ]] || ! hash jq curl sqlite3; then
		echo "Bail out! these tests need the packages pocl-opencl-icd, jq, curl and sqlite3"
		exit 1
	fi
	mapfile -t names < <(compgen -A function test_ | grep -E "${ONLY:-.}")
	echo "1..${#names[@]}"
	for name in "${names[@]}"; do
		test_folder=$(mktemp -d)
		(
			set -euo pipefail
			run_one_test "$name"
		) >"$test_folder/output" 2>&1
		status=$?
		name=${name#test_}
		case $status in
		0) echo "ok $((++number)) - ${name//_/ }" ;;
		"$SKIP_STATUS") echo "ok $((++number)) - ${name//_/ } # SKIP $(tail -n 1 "$test_folder/output")" ;;
		*)
			echo "not ok $((++number)) - ${name//_/ }"
			sed 's/^/# /' "$test_folder/output"
			;;
		esac
		rm -rf "$test_folder"
	done
}
