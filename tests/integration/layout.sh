#!/bin/bash
# The source obeys the table of folders in docs/architecture.md, and no modules depend on each other in a circle.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

# Lines of "USER USED". A module is a C file with the header of its name, such as model/run.
list_includes() {
	(cd "$SOURCE_DIR/src" && grep -rHE --include='*.[ch]' '^#include "[a-z_/]+\.h"' .) |
		sed -E 's|^\./(.*)\.[ch]:#include "(.*)\.h".*|\1 \2|' | grep -v ' kernels/'
}

# The same from the object files, which also shows a call through a header that several files implement.
list_calls() {
	local source
	while read -r source; do
		[[ ! -f $BUILD_DIR/src/$source.o ]] || nm -g "$BUILD_DIR/src/$source.o" | sed "s|^|$source |"
	done < <(cd "$SOURCE_DIR/src" && find . -name '*.c' | sed -E 's|^\./(.*)\.c$|\1|') |
		awk '$2 == "U" { users[++count] = $1; wanted[count] = $3; next }
			{ owner[$4] = $1 }
			END { for (i = 1; i <= count; i++) if (wanted[i] in owner) print users[i], owner[wanted[i]] }'
}

# Lines of "FOLDER FOLDER-THAT-IT-MAY-USE", from the table's first and last columns.
list_allowed() {
	awk -F '|' '$2 ~ /^ `src\// {
		gsub(/[ `]|src\//, "", $2)
		for (count = split($4, used, /[ ,]+/); count > 0; count--) if (used[count] != "") print $2, used[count]
	}' "$SOURCE_DIR/docs/architecture.md"
}

test_folders_use_only_what_they_may() {
	list_allowed >allowed
	{ list_includes; list_calls; } >used
	grep -qx 'model config' allowed || fail "the table of folders was not understood"
	grep -qx 'model/verdict model/run' used || fail "no dependencies were found"
	awk 'function may_use(from, to,    i) {
			if (from == to) return 1
			for (i = 1; i <= count[from]; i++) if (may_use(allowed[from, i], to)) return 1
			return 0
		}
		FILENAME == "allowed" { allowed[$1, ++count[$1]] = $2; next }
		{ split($1, user, "/"); split($2, used, "/"); if (!may_use(user[1], used[1])) print $1, "may not use", $2 }
	' allowed used | sort -u >refused
	[[ ! -s refused ]] || fail "$(cat refused)"
}

test_no_modules_form_a_circle() {
	list_calls >calls
	[[ -s calls ]] || fail "no object files were found"
	list_includes | cat - calls | tsort 2>circles >/dev/null || fail "$(cut -d " " -f 2 circles | xargs | tr ":" "\n" | sort -u)"
}

run_tests
