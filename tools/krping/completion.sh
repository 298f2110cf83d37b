# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# bash completion for krping(8).

# _krping_offer PREFIX WORD...
_krping_offer() {
	local word

	for word in "${@:2}"; do
		[[ $word != "$1"* ]] || COMPREPLY+=("$word")
	done
}

_krping_devices() {
	local path

	for path in /sys/class/infiniband/*; do
		[[ ! -e $path ]] || echo "${path##*/}"
	done
}

# _krping_item PROGRAM WORD: the last item of a command.
_krping_item() {
	local item=${2##*,} words=() head

	case $item in
	test=*) mapfile -t words < <("$1" run help 2>/dev/null | sed -n 's/^test=\(\w\+\).*/\1/p') ;;
	mem_mode=*) words=(reg mr dma mw) ;;
	cq=*) words=(direct softirq workqueue) ;;
	dev=*) mapfile -t words < <(_krping_devices) ;;
	addr=* | addr6=*) mapfile -t words < <(compgen -A hostname) ;;
	*=*) ;;
	*) mapfile -t words < <("$1" run help 2>/dev/null | sed '1d; /^$/,$d; s/ .*//') ;;
	esac
	_krping_offer "${item#*=}" "${words[@]}"
	# Readline replaces only what follows the last of its word breaks, such as "=".
	head=${2%"${item#*=}"}
	head=${head##*["$COMP_WORDBREAKS"]}
	COMPREPLY=("${COMPREPLY[@]/#/$head}")
	compopt -o nospace 2>/dev/null
}

# _krping_case PROGRAM WORD: the names of cases, up to their next dot.
_krping_case() {
	mapfile -t COMPREPLY < <("$1" check --list --only "$2" 2>/dev/null |
		sed -E "s/ .*//; s/^(.{${#2}}[^.]*\.).*/\1/" | sort -u)
	[[ ${COMPREPLY[0]-} != *. ]] || compopt -o nospace 2>/dev/null
}

_krping() {
	local line=${COMP_LINE:0:COMP_POINT} word words
	local -A options=(
		[run]='--json --csv --gbit'
		[check]='--peer --port --only --expect --list --repeat --fail-fast --seed --bundle
			--tap --junit --json --csv --gbit'
		[cluster]='--hosts --hostfile --rsh --krping --sudo --device --port --pattern --seed
			--threshold --timeout --json --tap --junit --gbit'
		[show]='--json --csv --tap --junit --expect --gbit'
		[compare]='--threshold --allow-missing --json --junit --gbit'
		[plot]='--output --title --gbit'
		[report]='--output --title --expect --threshold --allow-missing --gbit'
	)

	# Not COMP_WORDS, which is cut at each "=" and ":".
	word=${line##*[[:space:]]}
	read -ra words <<<"${line%"$word"}"
	COMPREPLY=()
	case ${words[1]-}:${words[-1]}:$word in
	:*) _krping_offer "$word" "${!options[@]}" --help --version ;;
	*:--peer:* | *:--hosts:*) mapfile -t COMPREPLY < <(compgen -A hostname -- "$word") ;;
	*:--only:*) _krping_case "$1" "$word" ;;
	*:--pattern:*) _krping_offer "$word" all ring incast bisection random ;;
	*:--rsh:*) mapfile -t COMPREPLY < <(compgen -c -- "$word") ;;
	*:--port:* | *:--repeat:* | *:--seed:* | *:--threshold:* | *:--title:* | *:--timeout:*) ;;
	*:*:-*)
		read -rd '' -a words <<<"${options[${words[1]}]-} --help"
		_krping_offer "$word" "${words[@]}"
		;;
	*:--expect:* | *:--bundle:* | *:--hostfile:* | *:--krping:* | show:* | compare:* | plot:* | report:*)
		compopt -o default 2>/dev/null
		;;
	check:* | *:--device:*)
		mapfile -t words < <(_krping_devices)
		_krping_offer "$word" "${words[@]}"
		;;
	run:* | cluster:*) _krping_item "$1" "$word" ;;
	esac
	return 0
}

complete -F _krping krping
