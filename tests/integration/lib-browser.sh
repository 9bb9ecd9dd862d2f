# shellcheck shell=bash
# Driving Chromium, through browser.py. With SCREENSHOTS naming a folder, the tests leave pictures there.
# shellcheck source=tests/integration/lib-reports.sh
. "$(dirname "$0")/lib-reports.sh"

close_browser() {
	exec {to_browser}>&-
	wait "$browser" || true
}

open_browser() {
	local program=${CHROMIUM:-chromium}
	need "$program" chromium
	need python3 python3
	mkfifo commands answers
	HOME=$PWD python3 "$SOURCE_DIR/tests/integration/browser.py" "$program" <commands >answers 2>browser.log &
	browser=$!
	exec {to_browser}>commands {from_browser}<answers
	trap 'end_started_processes; close_browser' EXIT
	page size 1100 800
}

page() { # COMMAND ARGUMENT...
	local line=$* answer
	echo "${line//$'\n'/ }" >&"$to_browser"
	read -r answer <&"$from_browser" || answer=$(tail browser.log)
	[[ $answer == ok ]] || fail "$*: $answer"
}

expect_shown() { # SELECTOR TEXT
	[[ $2 ]] || fail "every page shows an empty text"
	page await "text('$1').includes($(jq -n --arg text "$2" '$text'))"
}

enter() { # FORM FIELD TEXT
	page click "#$1 [name=$2]"
	page await "(document.activeElement.select(), true)"
	page type "$3"
}

give_token() { # TEXT
	enter unlock token "$1"
	page click '#unlock button'
}

screenshot() { # NAME
	[[ -z ${SCREENSHOTS-} ]] || page shot "$SCREENSHOTS/$1.png"
}

open_unlocked() {
	page open "$url"
	page click '[data-action=unlock]'
	give_token "$(<state/token)"
	page await "find('[data-action=lock]')"
}

# In both themes, on a phone. It leaves the page as it was on a wide screen.
expect_legible() { # NAME, for the pictures
	local scheme lightness='parseInt(getComputedStyle(document.body).backgroundColor.slice(4))'
	page size 360 740
	for scheme in dark light; do
		page scheme "$scheme"
		page await "$lightness $([[ $scheme == dark ]] && echo '< 50' || echo '> 200') && innerWidth === 360"
		page legible
		screenshot "$1-phone-$scheme"
	done
	page size 1100 800
}
