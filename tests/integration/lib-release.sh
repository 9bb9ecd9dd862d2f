# shellcheck shell=bash
# What the tests that hold on to release 0.2.0 share. Its data never changes: later releases may only add to what it shows.
# shellcheck source=tests/integration/lib-reports.sh
. "$(dirname "$0")/lib-reports.sh"

readonly RELEASE=$SOURCE_DIR/tests/data/0.2.0
readonly UNENDED_RUN=4

# The run that had not ended is left out, since a daemon would take it up.
load_ended_runs() {
	mkdir state
	sqlite3 -bail state/svmsoak.db <"$RELEASE/store.sql" >/dev/null
	sqlite3 -bail state/svmsoak.db "DELETE FROM checkpoints; DELETE FROM samples WHERE run = $UNENDED_RUN;
		DELETE FROM devices WHERE last_run = $UNENDED_RUN; DELETE FROM runs WHERE id = $UNENDED_RUN"
}

pinned() { # SORT; prints the release's names of that sort
	sed -n "s/^$1 //p" "$RELEASE/names.txt" | grep . || fail "names.txt has no $1" >&2
}

expect_kept() { # SORT COMMAND...; the command prints today's names of that sort
	pinned "$1" >wanted
	"${@:2}" >found
	comm -23 <(sort -u wanted) <(sort -u found) >gone
	[[ ! -s gone ]] || fail "of 0.2.0, these are gone:"$'\n'"$(sed "s/^/$1 /" gone)"
}
