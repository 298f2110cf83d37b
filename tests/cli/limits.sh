# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Large files, and little memory.

# many COUNT [KEY]: the sample's fourth record, with the number after KEY different each time.
many() {
	awk -v count="$1" -v key="${2-}" 'NR == 4 {
		sub(/"seq":[0-9]+,/, "")
		match($0, key "[0-9]+")
		head = substr($0, 2, RSTART + length(key) - 2)
		tail = substr($0, RSTART + RLENGTH)
		for (i = 1; i <= count; i++)
			print "{\"seq\":" i "," head (key ? i : 1) tail
	}' "$SAMPLE"
}

# confined MIB STATUS ARG...: in so much address space, and in 20 s of a CPU's time.
confined() (
	ulimit -v $(($1 << 10)) -t 20
	KRPING=$PLAIN exits "${@:2}"
)

case_half_a_million_repeats_compare_within_bounds() {
	confined 256 0 compare <(many 250000) <(many 250000) || exit
	shows '* (250000) * (250000) +0.0%'
}

case_half_a_million_tests_compare_within_bounds() {
	confined 256 0 compare <(many 250000 '"size":') <(many 250000 '"size":') || exit
	same "$(tail -n 1 out)" '250000 unchanged; the threshold is 10%'
}

case_many_settings_of_one_test_compare_within_bounds() {
	many 50000 warmup= >old
	sed 's/addr=192.0.2.1/addr=192.0.2.2/' old >new
	confined 64 0 compare old new || exit
	same "$(tail -n 1 out)" '50000 unchanged; the threshold is 10%'
	sed 's/warmup=/warmup=1000000/' old >new
	confined 64 1 compare old new || exit
	warns 'too many records differ*'
}

case_show_and_plot_take_less_memory_than_the_file() {
	local format

	many 50000 '"size":' >in
	for format in '' --json --csv --tap --junit; do
		confined 24 0 show $format in || exit
	done
	script_only
	confined 24 0 plot -o - in
}

# From the least memory in which the program starts, up to the least in which it succeeds.
case_out_of_memory_is_said_as_such() {
	local command kib status starved

	{ many 1500 '"size":'; bw 1 '' "\"later\":[$(repeat 3000 printf '{"a":1},')0]"; } >in
	script_only
	for command in 'compare in in' 'show --json -' 'show --tap in' 'plot -o - in'; do
		# shellcheck disable=SC2086 # words
		"$PLAIN" $command <in >whole || exit
		for ((kib = 2048, status = 1, starved = 0; status; kib += 128)); do
			(ulimit -v $kib && exec "$PLAIN" --version) &>/dev/null || continue
			# shellcheck disable=SC2086
			(ulimit -v $kib && exec "$PLAIN" $command) <in >out 2>err
			status=$?
			((!status)) || same "$command, $kib: $status $(<err)" \
				"$command, $kib: 2 krping: out of memory"
			starved=$((starved + !!status))
		done 2>/dev/null
		cmp whole out || fail "$command: other output in $kib KiB"
		((starved)) || fail "$command never ran out"
	done
}
