# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Count the cases in one suite's KTAP; "status" is the suite's exit status.
# Prints a line for each failure, then "PASSED FAILED SKIPPED".
#
# Cases may be nested, by two spaces, ahead of the result that sums them up.
# That result then counts only if it reports a failure that they did not.

function fail(what) {
	print what
	failed++
}

function check_plan(level, name) {
	if (!(level in plan))
		fail(name "no plan")
	else if (plan[level] != seen[level])
		fail(name "planned " plan[level] " cases, ran " seen[level] + 0)
	delete plan[level]
	seen[level] = 0
}

function count(line, name) {
	if (line ~ /^not ok/)
		fail(name)
	else if (toupper(line) ~ /# *SKIP/)
		skipped++
	else
		passed++
}

# tools/vm starts over after a fault of QEMU's own.
/vm: QEMU ran a stale breakpoint.*booting again$/ {
	passed = failed = skipped = failed_before = seen[0] = seen[1] = 0
	split("", plan)
	print "(the guest was booted again; failures above this line do not count)"
	next
}

/^(  )?1\.\.[0-9]+/ {
	plan[/^ / ? 1 : 0] = substr($1, 4) + 0
}

/^  (not )?ok( |$)/ {
	seen[1]++
	count(substr($0, 3), substr($0, 3))
}

/^(not )?ok( |$)/ {
	seen[0]++
	nested = seen[1]
	if (nested || (1 in plan))
		check_plan(1, $0 ": ")
	if (!nested || (/^not ok/ && failed == failed_before))
		count($0, $0)
	failed_before = failed
}

END {
	check_plan(0, "")
	if (status && !failed)
		fail("exit status " status)
	if (!(passed + failed + skipped))
		fail("no cases")
	print passed + 0, failed + 0, skipped + 0
}
