# Fills a manual page's template from the programs' own --help, so that no list of flags is kept twice.
# Run it in the build folder, with the variables version, sysconfdir, docdir and pkglibexecdir set.

function die(why) {
	print "man/fill.awk: " why >"/dev/stderr"
	exit 1
}

function roff(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return text ~ /^\./ ? "\\&" text : text
}

function replace(text, mark, value,    at, done) {
	for (done = ""; (at = index(text, mark)) > 0; text = substr(text, at + length(mark)))
		done = done substr(text, 1, at - 1) value
	return done text
}

# Sets usage, summary, footer, and for each of the rows its name, placeholder and help.
function read_help(program,    command, line) {
	command = "./" program " --help"
	usage = summary = footer = ""
	rows = 0
	while ((command | getline line) > 0) {
		if (sub(/^Usage: /, "", line)) {
			usage = line
		} else if (sub(/^  /, "", line)) {
			match(line, /^[^ ]+/)
			name[++rows] = substr(line, 1, RLENGTH)
			line = substr(line, RLENGTH + 1)
			placeholder[rows] = match(line, /^ [A-Z][A-Z:|]* /) ? substr(line, 2, RLENGTH - 2) : ""
			help[rows] = substr(line, length(placeholder[rows]) + 2)
			sub(/^ +/, "", help[rows])
		} else if (line != "" && rows > 0) {
			footer = footer roff(line) "\n"
		} else if (line != "") {
			summary = summary roff(line) "\n"
		}
	}
	if (close(command) != 0 || usage == "")
		die("'" command "' gave no help")
}

function print_row(term, value, text) {
	printf ".TP\n\\fB%s\\fR%s\n%s\n", roff(term), value == "" ? "" : " \\fI" value "\\fR", roff(text)
}

function print_flags(    i) {
	for (i = 1; i <= rows; i++)
		print_row(name[i], placeholder[i], help[i])
	if (footer != "")
		printf ".PP\n%s", footer
}

function print_commands(    i, count, commands) {
	read_help("svmsoak")
	for (count = 0; count < rows; count++)
		commands[count] = name[count + 1]
	for (i = 0; i < count; i++) {
		read_help("svmsoak " commands[i])
		printf ".SS %s\n\\fB%s\\fR\n.PP\n%s", commands[i], roff(usage), summary
		print_flags()
	}
}

function count_flags(program, seen,    i) {
	read_help(program)
	for (i = 1; i <= rows; i++)
		seen[name[i]]++
}

# The daemon lists its own flags, and then the keys. Those of [run] are the ones that run and start both take.
function print_keys(section,    i, seen, key, is_run, in_keys) {
	count_flags("svmsoak run", seen)
	count_flags("svmsoak start", seen)
	read_help("svmsoakd")
	for (i = 1; i <= rows; i++) {
		is_run = seen[name[i]] == 2
		in_keys = in_keys || is_run
		key = substr(name[i], 3)
		gsub(/-/, "_", key)
		if (in_keys && is_run == (section == "run"))
			print_row(key " =", placeholder[i] == "" ? "BOOLEAN" : placeholder[i], help[i])
	}
}

$0 == "@COMMANDS@" { print_commands(); next }
$0 == "@DAEMON_FLAGS@" { read_help("svmsoakd"); print_flags(); next }
$0 == "@RUN_KEYS@" { print_keys("run"); next }
$0 == "@DAEMON_KEYS@" { print_keys("daemon"); next }
{
	$0 = replace($0, "@version@", version)
	$0 = replace($0, "@sysconfdir@", roff(sysconfdir))
	$0 = replace($0, "@docdir@", roff(docdir))
	print replace($0, "@pkglibexecdir@", roff(pkglibexecdir))
}
