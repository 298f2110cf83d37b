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
	drawn write_bw '64 KiB' 'rxe0, Linux 6.12.0'
	lat 5 >in
	exits 0 plot -o - in
	drawn send_lat '64 B'
}

case_plot_takes_no_check_for_a_sweep() {
	{ bw 1 seed=1,txdepth=1 '"step":"a"'; bw 2 seed=1,txdepth=2 '"step":"b"'; } >in
	script_only
	exits 0 plot -o - in
	shows '65536 1' '65536 2'
}

case_plot_keeps_names_as_text() {
	bw 100 | named "$ODD" >in
	exits 0 plot -o - --title "${ODD}x" in
	drawn "write_bw $ODD" "${ODD}x"
	[[ ! -e ran ]] || fail 'a name was run'
	exits 0 plot -o - --title $'"\nsystem("touch ran")\n' in
	[[ ! -e ran ]] || fail 'a title was run'
}

case_plot_keeps_names_that_gnuplot_would_misread() {
	local name

	for name in 'run #1' "\"1'2;3" 'a]]>b' 'a&#x41;&#x;'; do
		bw 100 | named "$name" >in
		exits 0 plot -o - in
		drawn "write_bw $name"
	done
}

case_plot_of_a_file_named_in_latin_1_is_xml() {
	bw 100 | tee in >$'caf\xe9'
	exits 0 plot -o - in $'caf\xe9'
	drawn 'caf? write_bw'
}

case_plot_has_the_records_figures_in_order() {
	{ bw 7 '' '"size":4096'; bw 1; bw 9; bw 2; bw 5 '' '"size":64,"verdict":"fail"'; lat 3; } >in
	script_only
	exits 0 plot -o - in
	same "$(grep -E '^([0-9]|e$)' out | tr '\n' ,)" '4096 7,65536 2,e,64 3,e,64 30,e,64 300,e,'
	warns 'in: left out what did not pass, 1 of 6 records'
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
