#!/bin/bash
# The manual stays short, and its links and commands lead somewhere.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

readonly MAX_WORDS=17500

without_code() { # PAGE
	awk '/^```/ { in_code = !in_code; next } !in_code' "$1"
}

# As GitHub makes them from the headings.
anchors() { # PAGE
	without_code "$1" | sed -nE '/^#+ /{ s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/; p }'
}

broken_links() { # PAGE...
	local page link target
	for page in "$@"; do
		while read -r link; do
			target=${page%/*}/${link%%#*}
			[[ $link != '#'* ]] || target=$page
			if [[ ! -f $target ]] || { [[ $link == *'#'* ]] && ! grep -qxF -- "${link#*#}" <(anchors "$target"); }; then
				echo "${page##*/}: $link"
			fi
		done < <(without_code "$page" | grep -oP '\]\((?!https?:)\K[^)]+')
	done
}

test_links_lead_to_a_page_and_a_heading() {
	broken_links "$SOURCE_DIR"/README.md "$SOURCE_DIR"/docs/*.md >broken
	[[ ! -s broken ]] || fail "$(cat broken)"
}

test_broken_links_are_noticed() {
	echo "# A card's state"$'\n''[a](#a-cards-state) [b](#state) [c](page.md#a-cards-state) [d](page.md#a) [e](gone.md)' >page.md
	[[ $(broken_links ./page.md | xargs) == 'page.md: #state page.md: page.md#a page.md: gone.md' ]]
}

test_manual_is_short() {
	local words
	words=$(cat "$SOURCE_DIR"/README.md "$SOURCE_DIR"/docs/*.md | wc -w)
	((words <= MAX_WORDS)) || fail "the manual has $words words, and may have $MAX_WORDS"
}

# The commands are the README's own, but the run is short and small.
test_readme_leads_from_a_bad_card_to_its_bundle() {
	local commands
	pose_as_eight_cards
	spoil_card 0
	mapfile -t commands < <(sed -n '/^svmsoak check/,/svmsoak bundle/ s/^\(sudo \)\?svmsoak /svmsoak /p' "$SOURCE_DIR/README.md")
	((${#commands[@]} == 4)) || fail "not check, run, report and bundle: ${commands[*]}"
	expect_status 0 bash -c "${commands[0]}"
	expect_status 1 bash -c "${commands[1]} ${SMALL[*]} ${EIGHT_CARDS[*]} --devices 0,1 --duration 0.3s"
	expect_status 0 bash -c "${commands[2]}"
	expect_text out 'Action: replace'
	expect_status 0 bash -c "${commands[3]}"
	expect_json returned/run.json '[.devices[] | .serial, .verdict] == ["1651724080170", "fail"]'
}

test_every_page_is_distributed() {
	local page
	# shellcheck disable=SC2016
	env -u MAKEFLAGS make --silent -C "$BUILD_DIR" --eval 'pages: ; @printf "%s\n" $(dist_doc_DATA)' pages >listed
	for page in "$SOURCE_DIR"/docs/*; do
		grep -qxF "docs/${page##*/}" listed || fail "dist_doc_DATA lacks docs/${page##*/}"
	done
}

test_readme_links_every_page() {
	local page
	for page in "$SOURCE_DIR"/docs/*.md; do
		expect_text "$SOURCE_DIR/README.md" "](docs/${page##*/}"
	done
}

test_named_sources_exist() {
	local path count=0
	while read -r path; do
		compgen -G "$SOURCE_DIR/$path" >/dev/null || fail "the manual names $path"
		count=$((count + 1))
	done < <(cd "$SOURCE_DIR" && grep -ohP '`\K(src|tests|kernels|bench|etc|fleet)/[\w./*-]+' README.md docs/*.md | sort -u)
	((count > 0))
}

test_pages_that_the_source_names_exist() {
	local page count=0
	while read -r page; do
		[[ -f $SOURCE_DIR/docs/$page ]] || fail "the source names docs/$page"
		count=$((count + 1))
	done < <(cd "$SOURCE_DIR" && grep -rohP '(docs|@docdir@)/\K[\w-]+\.md' src man systemd etc fleet bench | sort -u)
	((count > 0))
}

run_tests
