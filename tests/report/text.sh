# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Text from other machines stays text.

# As it stands in JSON. Each part would end an element, an attribute, a string or a line.
# shellcheck disable=SC2016
HOSTILE='</script><script>window.ran=1</script></template></title></pre><!--<script>\"'\''>'\
'<img src=x onerror=window.ran=1>&amp;%s%n${ran=1}\\\u2028\u001b[2J\ud800END'

case_text_stays_text_in_every_field() {
	local field all='' name=$'<img src=x>\xff'

	for field in name errno reason rule device driver firmware kernel local peer __proto__; do
		all+="\"$field\":\"$HOSTILE\","
	done
	all+="\"$HOSTILE\":{\"$HOSTILE\":1},\"options\":\"ops=$HOSTILE\","
	all+="\"trace\":[{\"side\":\"$HOSTILE\",\"what\":\"$HOSTILE\"}],\"counters\":{\"$HOSTILE\":1}"
	{
		pair "$HOSTILE" __proto__ fail "$all"
		pair constructor "$HOSTILE" pass "$all,$(speed 5)"
		result "$HOSTILE" fail "$all,\"case\":\"$HOSTILE\""
		result "$HOSTILE" pass "$all,$(speed 5)"
		result "$HOSTILE" pass "$all,$(speed 6),\"size\":8192"
		result cluster fail "$all,\"finding\":\"$HOSTILE\",\"command\":\"$HOSTILE\",
			\"hosts\":[\"$HOSTILE\",null,7]"
		echo "{\"inventory\":true,\"host\":\"$HOSTILE\",\"release\":\"$HOSTILE\",$all}"
	} >"$name"
	sed 's/"fail"/"skip"/; s/"release":"/&old/' "$name" >old
	view --title $'</title><script>window.ran=1</script>\xc0\xaf' old "$name"
	iconv -f UTF-8 -t UTF-16 krping.html >/dev/null || fail 'the page is not UTF-8'
	gives '[window.ran, all("img").length, all("script:not([type*=json])").length]' '[null,0,2]'
	reads h1 '</title><script>window.ran=1</script>\?\?'
	reads '#verdict' '* <img src=x>\?: FAIL.*'
	enter '#from' "script$ENTER"
	enter '#to' "__proto__$ENTER"
	for field in '#findings' '#changes' '#figures' '#pair h3' '#hosts' '#plots' '#cases'; do
		reads "$field" '*</script><script>window.ran=1</script></template>*&amp;%s%n$*END*'
	done
}

case_text_that_is_not_utf8_is_refused_with_its_line() {
	{ result ping pass; result ping fail $'"reason":"\xff"'; } >file
	exits 2 report file
	warns 'file:2: this is not UTF-8; *'
	[[ ! -e krping.html ]] || fail 'it has left a page'
}

case_text_that_escaped_could_still_run_and_load_nothing() {
	view "$SAMPLE"
	gives 'performance.getEntriesByType("resource").length' 0
	echo 'window.ran = 1' >other.js
	sed 's,<main>,&<script>window.ran=1</script><script src=other.js></script><img src=x.png>,' \
		krping.html >planted.html
	browse planted.html
	gives window.ran null
	console_log
	same "$(jq '[.[] | select(.message | test("Content Security Policy"))] | length' <<<"$REPLY")" 3
}
