#!/bin/bash
#SBATCH --job-name=svmsoak
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
#SBATCH --no-requeue
#SBATCH --wait-all-nodes=1
#
# Burns in every node of a Slurm partition. Run from a shell, it submits itself to the nodes that can take a job, and
# waits. slurm.md is its manual.
set -euo pipefail

readonly PASS=0 FAIL=1 USAGE=2 INCOMPLETE=3
readonly SVMSOAK=${SVMSOAK:-svmsoak}

usage() {
	cat <<END
Usage: burn-in.sbatch PARTITION FOLDER [--drain] [--KEY VALUE]...

Burn in every node of PARTITION, and gather the runs in FOLDER, which must be new or empty, and shared by the nodes.
--drain drains the nodes that fail, which Slurm allows root and its administrators.
The other flags are those of 'svmsoak run', over --profile burn-in.
\$SVMSOAK names the program, if it is not in \$PATH.
For each node, FOLDER gets NODE.json (its run), NODE.log and NODE.status; for the job, nodes.txt, summary.txt,
exit-status and job.out.
Exit status: 0 every node passed, 1 a node failed, 2 usage error, 3 a node was not tested in full.
END
}

quit() { # STATUS MESSAGE
	echo "burn-in.sbatch: $2" >&2
	exit "$1"
}

# One line a node: its name, its state and its generic resources.
list_nodes() {
	sinfo --noheader --Node --partition="$partition" --format='%N %T %G' | sort -uV
}

# Only states known to be sound count. The marks allowed are those of power saving and of jobs that come and go.
is_in_service() { # STATE
	[[ $1 =~ ^(idle|allocated|mixed|completing|planned)[-+~#%!]?$ ]]
}

# Prints their number and how a step asks for them all, such as "4 gpu:h100:4". Slurm wants each type named.
list_gpus() { # GENERIC-RESOURCES, such as gpu:h100:4(S:0,1),shard:8
	awk '{
		gsub(/\([^)]*\)/, "")
		for (i = split($0, resources, ","); i > 0; i--)
			if (resources[i] ~ /^gpu(:|$)/) {
				count += match(resources[i], /:[0-9]+$/) ? substr(resources[i], RSTART + 1) : 1
				request = resources[i] (request ? "," : "") request
			}
		print count + 0, request
	}' <<<"$1"
}

# Runs on each node, where this file is not to be had.
# shellcheck disable=SC2317 # reached through srun
burn_node() { # PROGRAM FOLDER FLAG...
	local name=$2/$SLURMD_NODENAME status=0
	# Slurm signals svmsoak too, which then saves what it has.
	trap : TERM INT
	"$1" run --json --profile burn-in --label "Slurm job $SLURM_JOB_ID" "${@:3}" >"$name.json" 2>"$name.log" || status=$?
	echo "$status" >"$name.status"
}

# Prints what came of it. This happens within the job, so that no other job gets the node first.
drain_node() { # NAME
	local LC_ALL=C action reason trouble
	action=$(sed -nE 's/^  "action": "(.*)",?$/\1/p' "$folder/$1.json")
	reason="svmsoak burn-in: $action: $(sed -nE '/^[^ ]+: fail: /{s///p;q}' "$folder/$1.log")"
	# Accounting keeps 255 bytes of a reason, whose end names the card.
	((${#reason} <= 250)) || reason=${reason:0:185}...${reason: -60}
	reason=${reason//[^[:print:]]/?}
	if ! trouble=$(scontrol show node "$1" 2>&1); then
		echo "NOT DRAINED: $trouble"
	elif grep -qE '^ *State=([^ ]*\+)?(DRAIN|DOWN|FAIL)[^A-Z_]' <<<"$trouble"; then
		echo "it was out of service already, and keeps that reason"
	elif trouble=$(scontrol update NodeName="$1" State=DRAIN Reason="${reason//\"/\'}" 2>&1); then
		echo drained
	else
		echo "NOT DRAINED: $trouble"
	fi
}

judge_node() { # NAME STATE-BEFORE STATE-AFTER; prints the verdict and its cause
	local name=$folder/$1 status=''
	[[ ! -f $name.status ]] || status=$(<"$name.status")
	if [[ $status == "$FAIL" && -s $name.json ]]; then
		echo "fail: see $1.json"
	elif [[ ! -e $name.log ]] && ! is_in_service "$2"; then
		echo "incomplete: not tested, as it was $2"
	elif [[ ! -e $name.log ]]; then
		echo "incomplete: left no result, as no task ran there or it cannot write to the folder; see the job's output"
	elif [[ -z $status ]] || ! "$SVMSOAK" report "$name.json" &>/dev/null; then
		echo "incomplete: left no result${status:+ (exit status $status)}; $1.log ends: $(tail -n 1 "$name.log")"
	elif [[ $status != "$PASS" ]]; then
		echo "incomplete: see $1.json"
	elif ! is_in_service "$3"; then
		echo "incomplete: its run passed, but it is now $3"
	else
		echo pass
	fi
}

# Every node that was in the partition before the runs, or is after them, must have passed.
judge() { # BEST-STATUS
	local status=$1 node state verdict passed=0 runs=()
	local -A before=() after=()
	while read -r node state _; do before[$node]=$state; done <"$folder/nodes.txt"
	while read -r node state _; do
		after[$node]=$state
		: "${before[$node]:=not in the partition}"
	done < <(list_nodes)

	for node in $(printf '%s\n' "${!before[@]}" | sort -V); do
		verdict=$(judge_node "$node" "${before[$node]}" "${after[$node]-not listed by sinfo}")
		[[ $verdict != fail* || -z $drain ]] || verdict+="; $(drain_node "$node")"
		printf '%-16s %s\n' "$node" "$verdict"
		case $verdict in
		pass) passed=$((passed + 1)) ;;
		fail*) status=$FAIL ;;
		*) ((status == FAIL)) || status=$INCOMPLETE ;;
		esac
		[[ ! -s $folder/$node.json ]] || runs+=("$node.json")
	done
	echo
	if ((${#runs[@]} == 0)) || ! "$SVMSOAK" compare "${runs[@]/#/$folder/}" 2>&1; then
		((status == FAIL)) || status=$INCOMPLETE
	fi
	local names=([PASS]=pass [FAIL]=fail [INCOMPLETE]=incomplete)
	echo "Partition $partition: ${names[status]}; $passed of ${#before[@]} nodes passed"
	return "$status"
}

conclude() { # BEST-STATUS
	local status=0
	judge "$1" | tee "$folder/summary.txt" || status=$?
	echo "$status" >"$folder/exit-status"
	exit "$status"
}

# Prints a line for each set of nodes with the same GPUs, such as "n1,n2 4 gpu:h100:4".
group_alike() { # NODE...
	local node resources gpus
	local -A wanted=() alike=()
	for node; do wanted[$node]=yes; done
	while read -r node _ resources; do
		[[ -z ${wanted[$node]-} ]] || alike[$(list_gpus "$resources")]+=,$node
	done <<<"$nodes"
	for gpus in "${!alike[@]}"; do
		echo "${alike[$gpus]#,} $gpus"
	done | sort -V
}

count_members() { # NODE,NODE...
	awk -F , '{ print NF }' <<<"$1"
}

# An exclusive job holds all GPUs, but a step gets only those it asks for. So nodes with the same share a step.
burn() { # FLAG...
	echo "$nodes" >"$folder/nodes.txt"
	local component list allocated members count request
	for ((component = 0; component < ${SLURM_HET_SIZE:-1}; component++)); do
		list=SLURM_JOB_NODELIST${SLURM_HET_SIZE:+_HET_GROUP_$component}
		allocated=$(scontrol show hostnames "${!list}") || quit "$INCOMPLETE" "scontrol cannot list the job's nodes"
		# shellcheck disable=SC2086 # a word for each node
		while read -r members count request; do
			burn_step "$component" "$members" "$count" "$request" "$@" </dev/null &
		done <<<"$(group_alike $allocated)"
	done
	# The nodes' own files tell how it went.
	wait
	conclude "$PASS"
}

burn_step() { # COMPONENT NODE,NODE... GPU-COUNT GPU-REQUEST FLAG...
	local size request=() expectation=()
	size=$(count_members "$2")
	((size > 0)) || return 0
	# A card that has fallen off the bus is missing from OpenCL's list, and not from Slurm's.
	(($3 == 0)) || request=(--gres="$4") expectation=(--expect-devices "$3")
	# One node's end must not end the others.
	srun ${SLURM_HET_SIZE:+--het-group="$1"} --nodelist="$2" --nodes="$size" --ntasks="$size" --ntasks-per-node=1 \
		"${request[@]}" --cpu-bind=none --no-kill --kill-on-bad-exit=0 --wait=0 --export=ALL \
		bash -c "$(declare -f burn_node); burn_node \"\$@\"" burn_node "$SVMSOAK" "$folder" "${expectation[@]}" "${@:5}"
}

submit() { # FLAG...
	local node state members usable=() components=()
	while read -r node state _; do
		if is_in_service "$state"; then
			usable+=("$node")
		else
			echo "burn-in.sbatch: $node is $state, so the partition cannot pass" >&2
		fi
	done <<<"$nodes"

	# Slurm grants a step no more GPUs than the least that a node of its job has. So unlike nodes are components of a
	# heterogeneous job, of which only the first reads the #SBATCH lines.
	for members in $(group_alike "${usable[@]}" | cut -d ' ' -f 1); do
		components+=(: --partition="$partition" --nodelist="$members" --nodes="$(count_members "$members")"
			--ntasks-per-node=1 --exclusive --mem=0 --no-kill --wait-all-nodes=1)
	done
	# A job that asked for a node out of service would wait for ever.
	((${#usable[@]} == 0)) || sbatch --wait --output="${folder//%/%%}/job.out" --export=ALL "${components[@]:1}" \
		"$0" "$partition" "$folder" ${drain:+--drain} "$@" || true
	# The job's own word counts: sbatch's status does not tell a failed node from a cancelled job.
	if [[ -s $folder/exit-status ]]; then
		cat "$folder/summary.txt"
		exit "$(<"$folder/exit-status")"
	fi
	echo "burn-in.sbatch: no job ran to its end" >&2
	[[ ! -s $folder/job.out ]] || tail -n 5 "$folder/job.out" >&2
	[[ -s $folder/nodes.txt ]] || echo "$nodes" >"$folder/nodes.txt"
	conclude "$INCOMPLETE"
}

drain='' arguments=()
for argument; do
	if [[ $argument == --drain ]]; then drain=yes; else arguments+=("$argument"); fi
done
set -- "${arguments[@]}"

if [[ ${1-} == --help || ${1-} == -h ]]; then
	usage
	exit 0
elif [[ $# -lt 2 || $1 == -* || $2 == -* || -z $1 || -z $2 ]]; then
	usage >&2
	exit "$USAGE"
fi
partition=$1 folder=$(realpath -m -- "$2")
shift 2

for program in sinfo sbatch scontrol srun "$SVMSOAK"; do
	command -v "$program" >/dev/null || quit "$USAGE" "cannot find the program $program"
done
nodes=$(list_nodes) || quit "$INCOMPLETE" "sinfo cannot list the nodes of $partition"
[[ -n $nodes ]] || quit "$USAGE" "there is no partition '$partition', or it has no nodes"
{ mkdir -p "$folder" && [[ -w $folder ]]; } || quit "$USAGE" "cannot write to the folder $folder"
# An earlier burn-in's results could pass for this one's.
[[ -z $(find "$folder/" -mindepth 1 ! -name '*.out' -print -quit) ]] || quit "$USAGE" "the folder $folder is not empty"

if [[ -n ${SLURM_JOB_ID-} ]]; then
	burn "$@"
else
	submit "$@"
fi
