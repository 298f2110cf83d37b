# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The manual, the man page and the completion, held against the code.
# The backquotes are Markdown's.
# shellcheck disable=SC2016

# agree WHAT ONE OTHER: two lists of words.
agree() {
	[[ $2 ]] || fail "found no $1"
	diff <(sort -u <<<"$2") <(sort -u <<<"$3") || fail "the $1 differ: < code, > text"
}

# The module's options, with a "=" if they take a value, and their other spellings.
table_options() {
	"$KRPING" run help | sed -E '1d; /^$/,$d; s/ .*; also (addr6=|tx_depth=|iters=)$/\n\1/; s/ .*//' |
		tr _ -
}

table_tests() {
	"$KRPING" run help | grep -oP '^test=\K\w+'
}

# first_cells HEADER: the words in backquotes that open the rows of such tables.
first_cells() {
	awk -F'|' -v header="$1" '!NF { row = 0; next } !row++ { on = $2 ~ header; next } on { print $2 }' \
		"$TOP/docs/commands.md" | grep -oP '`\K[a-z0-9_=-]+(?=[A-Za-z]*`)'
}

case_manual_has_every_option_and_no_other() {
	agree options "$(table_options)" \
		"$(first_cells '^ (Option|Verb) $' | sed 's/=.*/=/' | tr _ -)"
}

case_manual_has_every_test_and_module_parameter() {
	agree tests "$(table_tests)" "$(first_cells '^ `test=` $')"
	agree parameters "$(grep -ohP '^module_param(_named|_call)?\(\K\w+' "$TOP/krping.c")" \
		"$(first_cells '^ Parameter $')"
}

long_options() {
	grep -oP -- '--\K[a-z][a-z-]*' | grep -vxE 'help|version'
}

case_manual_has_every_flag_of_the_command() {
	local flags name

	flags=$(grep -oP '^\t\{ "\K[\w-]+(?=", \w+_argument)' "$TOP/tools/krping/main.c" |
		grep -vxE 'help|version')
	agree 'flags of --help' "$flags" "$(for name in run check cluster show compare plot report; do
		"$KRPING" $name --help
	done | long_options)"
	agree 'flags of the manual' "$flags" "$(cat "$TOP"/docs/{tool,cluster,report}.md | long_options)"
	agree 'flags of the completion' "$flags" "$(long_options <"$TOP/tools/krping/completion.sh")"
	groff -man -ww -Tascii -P-cbou "$TOP/tools/krping/krping.8" >page 2>err
	[[ ! -s err ]] || fail 'groff warns'
	agree 'flags of the man page' "$flags"$'\naddr\nallow\nonce' "$(long_options <page)"
	for name in $(table_tests); do
		grep -qw "$name" page || fail "the man page lacks test=$name"
	done
}

case_manual_links_lead_somewhere() {
	local page link file

	for page in "$TOP"/{README,CHANGELOG}.md "$TOP"/docs/{,dev/}*.md; do
		while read -r link; do
			file=${page%/*}/${link%%#*}
			[[ $link != \#* ]] || file=$page
			[[ -e $file ]] || fail "${page##*/}: no $link"
			[[ $link != *#* ]] || sed -n 's/^#\+ //p' "$file" | tr 'A-Z ' a-z- |
				tr -cd 'a-z0-9_\n-' | grep -x -- "${link#*#}" >/dev/null ||
				fail "${page##*/}: no heading for $link"
		done < <(grep -oP '\]\(\K(?!http)[^)]+' "$page")
	done
}

case_manual_pages_are_all_in_the_readme() {
	agree pages "$(cd "$TOP" && printf '%s\n' docs/{,dev/}*.md)" \
		"$(grep -oP '^\| \[\Kdocs/[^]]+' "$TOP/README.md")"
}

# completions LINE
completions() {
	local COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=$' \t\n"\'><=;|&(:' COMPREPLY

	# shellcheck source=tools/krping/completion.sh
	. "$TOP/tools/krping/completion.sh"
	_krping "$KRPING"
	printf '%s\n' "${COMPREPLY[@]}"
}

case_completion_knows_subcommands_flags_and_items() {
	same "$(completions 'krping com')" compare
	same "$(completions 'krping check --ju')" --junit
	same "$(completions 'krping check --fa')" --fail-fast
	same "$(completions 'krping check --only mw.t' | xargs)" 'mw.type1. mw.type2.'
	same "$(completions 'krping check --only ping.pl')" ping.plain
	same "$(completions 'krping cluster --hostf')" --hostfile
	same "$(completions 'krping cluster --pattern b')" bisection
	same "$(completions 'krping cluster --sudo test=send_l')" send_lat
	same "$(completions 'krping report --o')" --output
	same "$(completions 'krping run loop')" loopback
	same "$(completions 'krping run loopback,val')" loopback,validate
	same "$(completions 'krping run client,addr=a,tx')" a,txdepth=
	same "$(completions 'krping run --json client,cq=so')" softirq
	agree 'completed tests' "$(table_tests)" "$(completions 'krping run client,test=')"
}
