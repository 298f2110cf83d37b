# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Line coverage of the probed module, over all the guests that have run it.

COVERAGE_GOAL=90

# Prints "FILE:LINE 0|1" for the module's lines, from the guest's output in $1.
coverage_lines() {
	local dir=$WORK/gcda file

	rm -rf "$dir"
	mkdir "$dir"
	sed -n 's/^gcda //p' "$1" | base64 -d | tar -xz -C "$dir" || return
	(cd "$dir$PROBED" && find . -name '*.gcda') | while read -r file; do
		cp "$PROBED/${file%.gcda}.gcno" "$dir$PROBED/${file%/*}"
		echo "$dir$PROBED/$file"
	done | xargs gcov --json-format --stdout | jq -r --arg top "$PROBED/" '
		.files[] | (.file | select(startswith($top)) | ltrimstr($top)) as $file |
		.lines[] | "\($file):\(.line_number) \(if .count > 0 then 1 else 0 end)"'
}

# coverage_keep NAME OUTPUT: with the sources' checksums, since a change moves the lines.
coverage_keep() {
	mkdir -p "$COVERAGE"
	module_sources | xargs md5sum >"$COVERAGE/$1.sums"
	grep -q '^gcda ' "$2" && coverage_lines "$2" >"$COVERAGE/$1.lines"
}

# Prints what has been kept of the files that are still the same.
coverage_current() {
	local lines

	for lines in "$COVERAGE"/*.lines; do
		md5sum -c "${lines%.lines}.sums" 2>/dev/null |
			awk -F: 'NR == FNR { same[$1] = $2 == " OK"; next } same[$1]' - "$lines"
	done
}

# Prints a line for each file, and leaves the lines that never ran in $LOGS/debug.missed.
part_coverage() {
	local unknown

	coverage_current >"$WORK/lines"
	unknown=$(module_sources | grep '\.c$' | grep -vxFf <(cut -d: -f1 "$WORK/lines" | uniq))
	[[ ! $unknown ]] || { echo "# no guest has run ${unknown//$'\n'/ }"; return 1; }
	awk '{ ran[$1] += $2 } END { for (line in ran) print line, !!ran[line] }' "$WORK/lines" |
		sort -t: -k1,1 -k2,2n | awk -F '[: ]' -v goal="$COVERAGE_GOAL" \
		-v missed="$LOGS/debug.missed" '
		function show(name, ran, all) {
			printf "# %-24s %5d of %5d lines %6.1f %%\n", name, ran, all, 100 * ran / all
		}
		BEGIN { printf "" >missed }
		$1 != file { if (file) show(file, ran, all); file = $1; ran = all = 0 }
		{ ran += $3; all++; total += $3 }
		!$3 { print $1 ":" $2 >missed }
		END { show(file, ran, all); show("total", total, NR); exit 100 * total < goal * NR }'
}
