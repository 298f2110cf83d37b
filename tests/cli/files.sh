# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Reading result files as people save them.

# Standard input must give exactly the sample's records.
reads_as_sample() {
	cat >saved
	exits 0 show --json saved
	cmp -s out "$SAMPLE" || fail "$1: other records than the sample's"
}

# refused LINE PATTERN: standard input is a broken file.
refused() {
	cat >broken
	exits 2 show broken
	warns "broken:$1: $2"
	[[ ! -s out ]] || fail 'there is output'
}

# torn LINE RECORDS: standard input is torn there, and has so many whole records.
torn() {
	cat >torn
	exits 2 show --json torn
	warns "torn:$1: *is torn*"
	same "$(wc -l <err) $(wc -l <out)" "1 $2"
}

case_files_keep_their_records_in_any_layout() {
	reads_as_sample plain <"$SAMPLE"
	reads_as_sample CRLF < <(sed 's/$/\r/' "$SAMPLE")
	reads_as_sample 'blank lines and comments' < <(sed 's/$/\n \t\n# a note\n\/\/ another/' "$SAMPLE")
	reads_as_sample 'CR, after a comment' < <((echo '# a note'; cat "$SAMPLE") | tr '\n' '\r')
	reads_as_sample 'no newlines' < <(tr -d '\n' <"$SAMPLE")
	reads_as_sample pretty < <(jq . "$SAMPLE")
	reads_as_sample array < <(jq -s . "$SAMPLE")
	reads_as_sample 'joined arrays' < <(jq '[.]' "$SAMPLE")
	reads_as_sample 'joined, each with a BOM' < <(sed 's/^/\xef\xbb\xbf/' "$SAMPLE")
	reads_as_sample UTF-16 < <(sed 's/$/\r/' "$SAMPLE" | iconv -f UTF-8 -t UTF-16)
	reads_as_sample 'read twice from the module' < <(head -n 2 "$SAMPLE"; cat "$SAMPLE")
	exits 0 show --json - <"$SAMPLE"
	cmp out "$SAMPLE"
}

case_files_may_have_unknown_fields() {
	bw 100 '' '"later":{"list":[1,null]},"lost":null,"bytes_per_s":1.048576e8' >new
	bw 100 >old
	exits 0 compare old new
	shows '* 100.0 MiB/s 100.0 MiB/s +0.0%'
	exits 0 show --json new
	same "$(jq -c .later out)" '{"list":[1,null]}'
}

case_files_that_are_broken_get_their_line_named() {
	refused 2 '*is broken*' < <(bw 1; bw 2 | sed 's/:/=/2'; bw 3)
	refused 2 '*is broken*' < <(bw 1; echo '{"schema" 1')
	refused 2 'not a JSON record*' < <(bw 1; echo 'krping: result verdict=pass')
	refused 3 'not a JSON record*' < <(bw 1 | sed 's/$/\r\n\r/'; echo 7)
	refused 2 "a ']'*" < <(bw 1; echo ']')
	refused 3 '*lacks "test"' < <(echo '['; bw 1; echo ',{"verdict":"pass"}]')
	refused 1 '"verdict" must be*"FAIL"' < <(record ping FAIL '')
	refused 1 '"bytes_per_s" must be a number*' < <(bw 1 '' '"bytes_per_s":"12"')
	refused 1 '"lat_ns/p50" must be a number*' < <(lat 1 '' '"lat_ns":{"p50":-1}')
	refused 1 '"read/lat_ns/p99" must be a number*' < <(bw 1 '' '"read":{"lat_ns":{"p99":"1"}}')
	refused 1 '"write" must be an object' < <(bw 1 '' '"write":7')
	refused 1 '"at_ns" must be a number*' < <(bw 1 '' '"verdict":null,"interval":1,"at_ns":-1')
	refused 1 '*lacks "verdict"' < <(bw 1 '' '"verdict":null,"inventory":false')
	refused 1 '"hosts" must be an array' < <(bw 1 '' '"finding":"a","hosts":"b"')
	refused 1 '"size" must be a number*' < <(bw 1 '' '"size":1e999')
	refused 1 '"options" must be a string' < <(bw 1 '' '"options":[]')
	refused 1 '*schema 2*' < <(bw 1 '' '"schema":2')
	refused 2 'a NUL byte*' < <(echo; head -c 9 /dev/zero)
	refused 2 '*not UTF-8*' < <(bw 1; bw 1 '' $'"name":"caf\xe9"')
}

case_files_that_are_torn_give_their_whole_records() {
	torn 3 1 < <(bw 1; echo; bw 2 | head -c 50)
	torn 2 1 < <(bw 1; bw 2 | cut -c 1-50)
	torn 2 2 < <(bw 1; bw 2 | cut -c 1-50; bw 3)
	torn 1 1 < <(echo '['; bw 1)
	torn 2 1 < <(bw 1; head -c 9 /dev/zero)
	torn 2 2 < <(bw 1; bw 2 | head -c 50; head -c 9 /dev/zero; bw 3)
	torn 2 1 < <((bw 1; bw 2) | iconv -f UTF-8 -t UTF-16 | head -c -21)
	torn 2 1 < <(bw 1 | iconv -f UTF-8 -t UTF-16; printf '{')
	torn 4 1 < <(echo '['; bw 1; echo ,; bw 2 | jq . | head -n 5)
}

# As when the disk was full, and then as when a later run has appended to the file.
case_files_may_be_torn_at_any_byte() {
	# shellcheck disable=SC2034 # exits runs it
	local KRPING=$PLAIN whole last len

	whole=$(bw 1)
	last=$(lat 1 '' '"name":"µ\"\u00b5}{","x":[true,null,-1.5e3]')
	for ((len = 1; len < ${#last}; len++)); do
		torn 2 1 < <(printf '%s\n%s' "$whole" "${last:0:len}")
		torn 2 3 < <(printf '%s\n' "$whole" "${last:0:len}$whole" "$whole")
	done
}

case_files_that_are_torn_pass_nowhere() {
	bw 100 >old
	{ bw 50; bw 2 | head -c 50; } >new
	exits 2 compare old new
	shows '* -50.0% SLOWER'
	warns 'new:2: *is torn*'
	exits 2 compare new new
	exits 2 plot -o - new
	drawn 'write_bw 64 KiB'
	exits 2 show --tap - <new
	shows 'ok 1 *' 'Bail out! *'
	exits 2 show --junit new
	same "$(xpath 'concat(count(//testcase), //@errors)')" 21
}

# Each form meets the end of the reader's window at many places.
case_files_larger_than_a_window_keep_their_records() {
	local SAMPLE=$PWD/large

	bw 1 '' '"name":"µ€😀"' | jq -c 'range(3000) as $i | .seq = $i | .x = "y" * ($i % 7 + 1)' |
		jq -c 'if .seq == 9 then .x = "z" * 300000 else . end' >many
	exits 0 show --json many
	same "$(jq -c . out | cksum)" "$(cksum <many)"
	mv out large
	reads_as_sample 'pretty array' < <(jq -s . many)
	reads_as_sample comments < <(sed 's/^/\xef\xbb\xbf/; s/$/\r\n\/\/ {[ µ\r/' many)
	reads_as_sample UTF-16BE < <(printf '\xfe\xff'; iconv -f UTF-8 -t UTF-16BE many)
	reads_as_sample 'twice, in two orders' < <(cat many; jq -S . many)
	refused 6001 'not a JSON record*' < <(sed 's/$/\r\n\r/' many; echo 7)
	exits 0 show --json <(cat many)
	cmp out large
}

case_files_without_records_are_named() {
	echo '[]' >none
	exits 0 show --junit none
	warns 'none holds no records'
	exits 0 plot "$SAMPLE" none
	warns 'none holds no records'
}

case_files_that_cannot_be_read_are_named() {
	exits 2 show missing
	warns 'missing: No such file or directory'
	exits 2 show .
	warns '.: Is a directory'
	exits 2 show /dev/zero
	warns '/dev/zero:1: a NUL byte*'
}
