#!/bin/bash
# Every check of release 0.2.0 is still in the manual. Few can be made to fire, so the manual stands in for the program.
# shellcheck source=tests/integration/lib-release.sh
. "$(dirname "$0")/lib-release.sh"

# The names in backticks in each table's column "Check". `*.plant` or `WORKLOAD.plant` stands for that of every workload.
# shellcheck disable=SC2016
documented_checks() {
	awk -F '|' '!/^\|/ { column = 0; rows = 0; next }
		!rows++ { for (i = 2; i < NF; i++) if (tolower($i) ~ /^[ `]*check[ `]*$/) column = i; next }
		column { print $column }' "$SOURCE_DIR"/docs/*.md | grep -oP '`\K[\w*]+\.\w+(?=`)' >documented
	local workload
	for workload in $(pinned workload); do
		sed -E "s/^(\*|WORKLOAD)\./$workload./" documented
	done
}

test_checks() {
	expect_kept check documented_checks
}

run_tests
