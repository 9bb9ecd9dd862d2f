#!/bin/bash
# The manual stays short, and its links and commands lead somewhere.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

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
