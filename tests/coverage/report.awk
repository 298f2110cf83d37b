# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Sorts the drivers' lines into reached, left and unreachable. The arguments are the sources,
# as DRIVER/FILE, and must be in the kernel's style: blocks are found by their indentation.
#
#   counts     a file of "DRIVER/FILE LINE COUNT"; those of the same line add up
#   entries    the file that says what is unreachable, and explains its own form
#   out        a directory for "stale", DRIVER.report and DRIVER.figure
#   annotated  a directory for the sources with their counts

# The sources

FNR == 1 {
	files[++file_count] = FILENAME
	in_comment = 0
}

{
	text[FILENAME, FNR] = $0
	code[FILENAME, FNR] = without_comments($0)
	last[FILENAME] = FNR
}

/^[a-zA-Z_].*\(/ && match($0, /[a-zA-Z_0-9]+\(/) {
	heading = FNR
	heading_name = substr($0, RSTART, RLENGTH - 1)
}

/^\{/ {
	opened = heading
}

/^\}/ && opened {
	for (; opened <= FNR; opened++)
		owner[FILENAME, opened] = heading_name
	opened = 0
}

# Also empties the strings, and trims the line.
function without_comments(s,    at, kept) {
	gsub(/"([^"\\]|\\.)*"/, "\"\"", s)
	while ((at = index(s, in_comment ? "*/" : "/*"))) {
		if (!in_comment)
			kept = kept substr(s, 1, at - 1)
		s = substr(s, at + 2)
		in_comment = !in_comment
	}
	if (!in_comment)
		kept = kept s
	sub(/\/\/.*/, "", kept)
	return trim(kept)
}

function trim(s) {
	gsub(/^[ \t]+|[ \t]+$/, "", s)
	return s
}

# Finding a statement's parts, in the source named by the global "file"

function indent(l) {
	match(text[file, l], /^\t*/)
	return RLENGTH
}

function next_code(l) {
	for (l++; l < last[file] && code[file, l] ~ /^(#|$)/; l++)
		;
	return l
}

# The line on which the parentheses that are opened on line l are all closed.
function parentheses_end(l,    depth, s) {
	for (; l < last[file]; l++) {
		s = code[file, l]
		depth += gsub(/\(/, "", s) - gsub(/\)/, "", s)
		if (depth <= 0)
			break
	}
	return l
}

function is_control(l) {
	return code[file, l] ~ /^(\} )?(else|if|for|while|switch|do)( |$)/
}

# The last line of what the "if", "else" or loop on line l governs, with its brace.
function body_end(l,    end) {
	end = parentheses_end(l)
	if (code[file, end] !~ /\{$/)
		return statement_end(next_code(end))
	for (end++; end < last[file]; end++)
		if (code[file, end] ~ /^\}/ && indent(end) == indent(l))
			break
	return end
}

# The line of the "else" that belongs to the "if" on line l, or 0.
function else_of(l,    end) {
	end = body_end(l)
	if (code[file, end] !~ /^\} else/ || indent(end) != indent(l))
		end = next_code(end)
	return code[file, end] ~ /^(\} )?else( |$)/ && indent(end) == indent(l) ? end : 0
}

function statement_end(l) {
	if (is_control(l))
		return else_of(l) ? statement_end(else_of(l)) : body_end(l)
	while (l < last[file] && code[file, l] !~ /;$/)
		l++
	return l
}

function is_label(l) {
	return code[file, l] ~ /^(case .*|[a-z_0-9]+):/
}

# The last line before the next label or the end of the block. Labels in a row count as one.
function run_end(l,    depth) {
	while (is_label(l) && code[file, l] ~ /:$/)
		l = next_code(l)
	if (is_label(l))
		return l
	depth = indent(l)
	while (indent(next_code(l)) >= depth && next_code(l) < last[file])
		l = next_code(l)
	return l
}

# The entries

function stale(why) {
	printf "unreachable:%d: %s: %s\n", entry_number, file, why >(out "/stale")
}

# Returns how many of the lines have code. A print is left out even if it was executed.
function exclude(from, to,    l, lines) {
	for (l = from; l <= to; l++) {
		if (!((file, l) in count))
			continue
		lines++
		if ((file, l) in excluded)
			continue
		if (kind == "print" || !count[file, l])
			excluded[file, l] = kind
		else
			executed = executed " " l
	}
	return lines
}

function exclude_part(part, l,    end) {
	if (part == "line")
		return exclude(l, l)
	if (part == "all")
		return exclude(l, statement_end(l))
	if (part == "from")
		return exclude(l, run_end(l))
	if (!is_control(l))
		return 0
	if (part == "then") {
		end = body_end(l)
		return exclude(parentheses_end(l) + 1, end - (code[file, end] ~ /^\} else/))
	}
	l = else_of(l)
	return l ? exclude(l + (code[file, l] !~ /else if/), statement_end(l)) : 0
}

function glob(pattern) {
	gsub(/\./, "\\.", pattern)
	gsub(/\*/, ".*", pattern)
	return "^" pattern "$"
}

# Applies one entry to the functions that match "name". Returns the lines with code it covers.
function apply(name, place,    part, each, steps, anchor, l, hits, found, lines, i) {
	name = glob(name)
	part = place
	sub(/ .*/, "", part)
	each = sub(/\*$/, "", part)
	if (part !~ /^(-|line|all|from|then|else)$/)
		refuse("'" part "' is no part of a function")
	sub(/^[^ ]* */, "", place)
	anchor = split(place, steps, / \.\.\. /) > 1

	for (l = 1; l <= last[file]; l++) {
		if (!((file, l) in owner) || owner[file, l] !~ name)
			continue
		if (part == "-")
			lines += exclude(l, l)
		else if (code[file, l] != "" && index(text[file, l], steps[1]))
			found[++hits] = l
	}
	if (hits > 1 && !each) {
		stale("'" steps[1] "' is there " hits " times")
		return 1
	}
	for (i = 1; i <= hits; i++) {
		l = anchor ? following(found[i], steps[2]) : found[i]
		if (l)
			lines += exclude_part(part, l)
	}
	return lines
}

# The first line after "from" in the same function that holds the fragment, or 0.
function following(from, fragment,    l) {
	for (l = from + 1; (file, l) in owner && owner[file, l] == owner[file, from]; l++)
		if (code[file, l] != "" && index(text[file, l], fragment))
			return l
	return 0
}

function refuse(why) {
	printf "%s:%d: %s\n", entries, entry_number, why >"/dev/stderr"
	exit 2
}

function apply_entry(section, name, place,    i, lines) {
	for (i = 1; i <= file_count; i++) {
		file = files[i]
		if (file !~ glob(section))
			continue
		executed = ""
		lines += apply(name, place)
		if (executed != "")
			stale(name ": " place ": was executed, at line" executed)
	}
	file = section
	if (!lines)
		stale(name ": " place ": matches no code")
}

function read_entries(    line, section, field, names, n, i) {
	while ((getline line <entries) > 0) {
		entry_number++
		if (line ~ /^(#|$)/)
			continue
		if (line ~ /^\[.*\]$/) {
			section = substr(line, 2, length(line) - 2)
			continue
		}
		if (split(line, field, / +\| +/) != 4 || field[4] == "" || section == "")
			refuse("expected KIND | FUNCTIONS | PLACE | REASON, under a [FILE]")
		kind = field[1]
		if (!(kind in kind_known))
			refuse("'" kind "' is not one of: " KINDS)
		n = split(field[2], names, " ")
		for (i = 1; i <= n; i++)
			apply_entry(section, names[i], field[3])
	}
}

# The report

# Adds a line that is left to its function's ranges. Lines without code do not break a range.
function note_left(l, continues,    key) {
	key = file SUBSEP ((file, l) in owner ? owner[file, l] : "-")
	if (left_in[key]++ && continues)
		sub(/(-[0-9]+)?$/, "-" l, ranges[key])
	else
		ranges[key] = ranges[key] " " l
	left_in_file[file]++
}

function tally(driver,    l, mark, continues, to) {
	to = annotated "/" file
	for (l = 1; l <= last[file]; l++) {
		mark = "-"
		if ((file, l) in count) {
			total[driver]++
			total_reached[driver] += count[file, l] > 0
			if ((file, l) in excluded) {
				mark = excluded[file, l]
				by_kind[driver, mark]++
			} else {
				reachable[driver]++
				reachable_in_file[file]++
				mark = count[file, l] ? sprintf("%.0f", count[file, l]) : "#####"
				if (count[file, l])
					reached[driver]++
				else
					note_left(l, continues)
				continues = !count[file, l]
			}
		}
		printf "%10s:%5d:%s\n", mark, l, text[file, l] >to
	}
	close(to)
}

# Removes and returns the key with the largest value among those that start with "prefix".
function take_largest(values, prefix,    key, best) {
	best = ""
	for (key in values)
		if (index(key, prefix) == 1 && (best == "" || values[key] > values[best] ||
						(values[key] == values[best] && key < best)))
			best = key
	if (best != "") {
		largest = values[best]
		delete values[best]
	}
	return best
}

function share(part, whole) {
	# Rounded down, so that a figure which fails never reads as the goal.
	return sprintf("%d / %d = %.1f %%", part, whole, whole ? int(1000 * part / whole) / 10 : 0)
}

function report(driver,    to, i, kinds, key) {
	print reached[driver] + 0, reachable[driver] + 0 >(out "/" driver ".figure")
	to = out "/" driver ".report"
	print driver ": reached / reachable: " share(reached[driver], reachable[driver]) >to
	print driver ": raw, with nothing left out: " share(total_reached[driver], total[driver]) >to
	for (i = 1; i in kind_order; i++)
		if (by_kind[driver, kind_order[i]])
			kinds = kinds ", " kind_order[i] " " by_kind[driver, kind_order[i]]
	print driver ": left out: " (kinds ? substr(kinds, 3) : "nothing") >to
	while ((file = take_largest(left_in_file, driver "/")) != "") {
		printf "%s: %d left of %d\n", file, largest, reachable_in_file[file] >to
		while ((key = take_largest(left_in, file SUBSEP)) != "")
			printf "%6d %s:%s\n", largest, substr(key, length(file) + 2), ranges[key] >to
	}
}

END {
	KINDS = "print user opcode admin memory peer switch dead"
	for (i = split(KINDS, kind_order, " "); i; i--)
		kind_known[kind_order[i]] = 1
	while ((getline <counts) > 0)
		count[$1, $2] += $3
	read_entries()
	for (i = 1; i <= file_count; i++) {
		file = driver = files[i]
		sub(/\/.*/, "", driver)
		drivers[driver] = 1
		tally(driver)
	}
	for (driver in drivers)
		report(driver)
}
