# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# krping plot.

# drawn TEXT...: the picture on standard output has each as a text, once, and
# gnuplot did not complain.
drawn() {
	local text

	! grep -v '^krping: ' err || fail 'gnuplot warned'
	xmllint --nonet --noout out || fail 'not XML'
	for text; do
		same "$(xmllint --nonet --xpath '//*[local-name() = "text"]//text()' out |
			sed 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g' | grep -cxF -- "$text") $text" "1 $text"
	done
}

# Sets up a gnuplot that only passes its script on as the picture.
script_only() {
	printf '#!/bin/sh\ncat\n' >gnuplot
	chmod +x gnuplot
	PATH=$PWD:$PATH
}

# strokes [PANEL]: the dots in that script. A gap has none between its commas.
strokes() {
	sed -n "/^\$panel${1-[0-9]*}_.* << e\$/,/^e\$/p" out | grep -v '<<' | tr '\n' , |
		sed 's/,e,/|/g; s/|$//'
}

case_plot_draws_svg_and_png() {
	exits 0 plot "$SAMPLE"
	[[ ! -s err ]] || fail 'a warning'
	mv krping.svg out
	drawn 'Bandwidth (MiB/s)' 'Latency (µs)' median p99 p99.9
	exits 0 plot -o "|touch ran.png" "$SAMPLE"
	[[ $(file -b "|touch ran.png") == PNG* && ! -e ran.png ]] || fail 'no PNG'
	[[ ! -s err ]] || fail 'a warning'
}

case_plot_draws_one_point() {
	bw 100 >in
	exits 0 plot -o - in
	drawn 'write_bw 64 KiB' 100.0 'rxe0, Linux 6.12.0'
	lat 5 >in
	exits 0 plot -o - in
	drawn '5.00 (p99 50.00)' Percentile
}

case_plot_takes_no_check_for_a_sweep() {
	{ bw 1 seed=1,txdepth=1 '"step":"a"'; bw 2 seed=1,txdepth=2 '"step":"b"'; } >in
	bw 3 validate '"iters":20,"step":"c"' >brief
	exits 0 plot -o - - < <(cat in brief)
	drawn 'a 64 KiB' 'b 64 KiB' 1.00 2.00
	! grep -E 'Message size|c 64 KiB' out || fail 'more than two bars'
	exits 0 plot -o - brief
	drawn 'c 64 KiB'
}

case_plot_keeps_names_as_text() {
	bw 100 | named "$ODD" >in
	exits 0 plot -o - --title "${ODD}x" in
	drawn "write_bw $ODD 64 KiB" "${ODD}x"
	[[ ! -e ran ]] || fail 'a name was run'
	exits 0 plot -o - --title $'"\nsystem("touch ran")\n' in
	[[ ! -e ran ]] || fail 'a title was run'
}

case_plot_keeps_names_that_gnuplot_would_misread() {
	local name

	for name in 'run #1' "\"1'2;3" 'a]]>b' 'a&#x41;&#x;'; do
		bw 100 | named "$name" >in
		exits 0 plot -o - in
		drawn "write_bw $name 64 KiB"
	done
}

case_plot_of_a_file_named_in_latin_1_is_xml() {
	bw 100 | tee in >$'caf\xe9'
	exits 0 plot -o - in $'caf\xe9'
	drawn 'caf? write_bw 64 KiB'
}

case_plot_has_the_records_figures_in_order() {
	{ bw 7 '' '"size":4096'; bw 1; bw 9; bw 2; bw 5 '' '"size":64,"verdict":"fail"'; } >in
	{ lat 3; lat 4 '' '"size":128'; } >>in
	script_only
	exits 0 plot -o - in
	same "$(strokes)" '4096 7,65536 2|64 3,128 4|64 30,128 40|64 300,128 400'
	warns 'in: left out what did not pass, 1 of 7 records'
}

case_plot_draws_the_datagrams_that_arrived() {
	{ bw 100 ud '"lost":50'; bw 50 ud '"size":64,"sent":200,"lost":100'; } >in
	script_only
	exits 0 plot -o - in
	same "$(grep -E '^[0-9]' out | tr '\n' ,)" '64 50,65536 50,'
}

case_plot_gives_each_measurement_a_curve() {
	{
		bw 10 seed=1,txdepth=1,batch=1
		bw 10 seed=1,txdepth=1,batch=1 '"size":64'
		bw 20 seed=2,txdepth=16,batch=4
		bw 30 seed=2,txdepth=128,batch=32 '"size":64'
	} >a
	bw 40 >b
	exits 0 plot -o - a b
	drawn 'a write_bw txdepth=1' 'a write_bw' 'b write_bw'
}

case_plot_draws_a_trend_over_many_files() {
	mkdir d
	bw 1 '' '"kernel":"a"' >d/mon
	lat 5 >d/tue
	bw 3 '' '"kernel":"b"' >"d/%s\""
	{ bw 4; bw 6; } >d/thu
	exits 0 plot -o - d/mon d/thu
	drawn 'd/mon write_bw a 64 KiB'
	exits 0 plot -o - d/{mon,tue,%s\",thu}
	drawn 'write_bw 64 KiB' 'send_lat 64 B'
	same "$(grep -cE '>(mon|%s(&quot;|"))<' out)" 4
	script_only
	exits 0 plot -o - d/{mon,tue,%s\",thu}
	same "$(strokes 0)" '0 1,,2 3,3 5'
	exits 0 plot -o - "$SAMPLE"{,,}
	lines out 2 "set xlabel \"Message size\"*"
	exits 0 plot -o - "$SAMPLE"{,,,,,,,}
	lines out 0 '*Message size*'
}

case_plot_deals_many_curves_to_panels() {
	local qps

	for qps in {2..73}; do
		bw "$qps" qps="$qps"
		bw 1 qps="$qps" '"size":64'
	done >in
	exits 0 plot -o - - < <(head -n 100 in)
	drawn write_bw,qps={2,26,51}
	same "$(grep -c 'Message size' out)" 8
	script_only
	exits 0 plot -o - in
	warns '*no room for the last 2 *'
	lines out 10 'set yrange \[0:76.68\]'
}

case_plot_draws_the_percentiles_that_had_samples() {
	lat 5 '' '"iters":1000,"percentiles_ns":{"50":5000,"90":7000,"99.9":9000,"99.99":9500}' >in
	script_only
	exits 0 plot -o - in
	same "$(strokes 1 | sed -E 's/(\.[0-9])[0-9]+ /\1 /g')" '0.3 5,1 7,2 50,3 9'
}

case_plot_says_what_is_missing() {
	echo old >kept.svg
	suite a pass >in
	exits 2 plot -o kept.svg in
	warns 'nothing to draw*'
	exits 2 plot -o picture.pdf "$SAMPLE"
	exits 2 plot -o nowhere/a.svg "$SAMPLE"
	warns 'nowhere/a.svg: No such file*'
	PATH=/nonexistent "$KRPING" plot -o kept.svg "$SAMPLE" 2>err
	same $? 2
	warns 'plotting needs gnuplot*'
	same "$(<kept.svg)" old
}
