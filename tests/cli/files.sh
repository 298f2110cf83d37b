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
	refused 3 '*ends inside it' < <(bw 1; echo; bw 2 | head -c 50)
	refused 2 '*is broken*' < <(bw 1; bw 2 | cut -c 1-50; bw 3)
	refused 2 'not a JSON record*' < <(bw 1; echo 'krping: result verdict=pass')
	refused 3 'not a JSON record*' < <(bw 1 | sed 's/$/\r\n\r/'; echo 7)
	refused 1 '*inside the array*' < <(echo '['; bw 1)
	refused 2 "a ']'*" < <(bw 1; echo ']')
	refused 3 '*lacks "test"' < <(echo '['; bw 1; echo ',{"verdict":"pass"}]')
	refused 1 '"verdict" must be*"FAIL"' < <(record ping FAIL '')
	refused 1 '"bytes_per_s" must be a number*' < <(bw 1 '' '"bytes_per_s":"12"')
	refused 1 '"lat_ns/p50" must be a number*' < <(lat 1 '' '"lat_ns":{"p50":-1}')
	refused 1 '"size" must be a number*' < <(bw 1 '' '"size":1e999')
	refused 1 '"options" must be a string' < <(bw 1 '' '"options":[]')
	refused 1 '*schema 2*' < <(bw 1 '' '"schema":2')
	refused 2 'a NUL byte*' < <(bw 1; head -c 9 /dev/zero)
	refused 2 '*not UTF-8*' < <(bw 1; bw 1 '' $'"name":"caf\xe9"')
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
