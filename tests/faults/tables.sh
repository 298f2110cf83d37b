# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# shellcheck disable=SC2034 # the table is for the scripts that source this
#
# All planted faults, and how they get into copies of rxe and siw.

COMPLAINED='the kernel complained'

# The table. A fault's number is its index in these, from 1.

NAME=() COMMAND=() ERRNO=() REASON=()
EDIT_FAULT=() EDIT_FILE=() EDIT_OLD=() EDIT_NEW=()

# fault DRIVER.NAME OPTIONS ERRNO REASON [FILE FRAGMENT REPLACEMENT]...
fault() {
	local n=$((${#NAME[@]} + 1))

	(($# >= 7 && $# % 3 == 1)) || die "${1-a fault}: wrong number of words in its entry"
	[[ ${MODULE[${1%%.*}]-} ]] || die "$1: a fault's name starts with rxe. or siw."
	NAME[n]=$1 COMMAND[n]=$2 ERRNO[n]=$3 REASON[n]=$4
	shift 4
	while (($#)); do
		EDIT_FAULT+=("$n") EDIT_FILE+=("${NAME[n]%%.*}/$1") EDIT_OLD+=("$2") EDIT_NEW+=("$3")
		shift 3
	done
}

# shellcheck source=tests/faults/table.sh
. tests/faults/table.sh
# shellcheck source=tests/faults/verbs.sh
. tests/faults/verbs.sh
# shellcheck source=tests/faults/history-qp.sh
. tests/faults/history-qp.sh
# shellcheck source=tests/faults/history-events.sh
. tests/faults/history-events.sh
# shellcheck source=tests/faults/history-srq.sh
. tests/faults/history-srq.sh
# shellcheck source=tests/faults/history-cq.sh
. tests/faults/history-cq.sh
# shellcheck source=tests/faults/history-map.sh
. tests/faults/history-map.sh
# shellcheck source=tests/faults/history-rw.sh
. tests/faults/history-rw.sh
# shellcheck source=tests/faults/history-handler.sh
. tests/faults/history-handler.sh
# shellcheck source=tests/faults/history-drain.sh
. tests/faults/history-drain.sh
# shellcheck source=tests/faults/history-recovery.sh
. tests/faults/history-recovery.sh
# shellcheck source=tests/faults/history-cm.sh
. tests/faults/history-cm.sh
# shellcheck source=tests/faults/history-datagram.sh
. tests/faults/history-datagram.sh
# shellcheck source=tests/faults/history-life.sh
. tests/faults/history-life.sh

# choose [TEXT...]: sets CHOSEN to the faults' numbers.
choose() {
	local n text

	CHOSEN=()
	for n in "${!NAME[@]}"; do
		for text in "${@:-}"; do
			[[ ${NAME[n]} != *"$text"* ]] || CHOSEN[n]=$n
		done
	done
	((${#CHOSEN[@]})) || die "no fault's name holds '$*'; see the tables in tests/faults/"
}

# plant DIR
plant() {
	local driver edit n

	for driver in "${!MODULE[@]}"; do
		cp tests/faults/plant.[ch] "$1/$driver" || exit
		cat >>"$1/$driver/Makefile" <<-END
			${MODULE[$driver]}-y += plant.o
			ccflags-y += -include \$(src)/plant.h
		END
	done
	for edit in "${!EDIT_FILE[@]}"; do
		n=${EDIT_FAULT[edit]}
		drivers_substitute "$1/${EDIT_FILE[edit]}" "${EDIT_OLD[edit]}" \
			"${EDIT_NEW[edit]//FAULT/planted($n)}" "${NAME[n]}"
	done
}
