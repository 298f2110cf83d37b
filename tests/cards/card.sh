# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# In the guest: turning a soft device into a card, and hearing its complaints.

# shellcheck source=tests/drivers.sh
. tests/drivers.sh
# shellcheck source=tests/ktap.sh
. tests/ktap.sh

[[ ${KRPING_GUEST-} == 1 ]] || { echo "$0 is for the guest of tests/cards/run.sh" >&2; exit 2; }

mapfile -t ALL_WAYS < <(sed -n 's/^WAY(\(\w*\),.*/\1/p' tests/cards/device/ways.h)

# card SOFT-DRIVER [WAY[=NUMBER]...]: makes its device anew, with these ways and no others.
# Sets DEV, ADDR and CARD_DIR.
card() {
	local soft=$1 way

	DEV=${soft}0 ADDR=${ADDRESS[$soft]} CARD_DIR=/sys/module/${MODULE[$soft]}/parameters
	shift
	rdma link delete "$DEV" || return
	for way in "${ALL_WAYS[@]}" complaints mapped_pages; do
		echo 0 >"$CARD_DIR/$way" || return
	done
	for way; do
		[[ $way == *=* ]] || way+='=1'
		echo "${way#*=}" >"$CARD_DIR/${way%=*}" || return
	done
	dmesg -C
	rdma link add "$DEV" type "$soft" netdev "${soft}net"
}

# Fails, and says why, if the card has seen what a real one would not forgive.
card_is_content() {
	local complaints mapped

	complaints=$(<"$CARD_DIR/complaints") mapped=$(<"$CARD_DIR/mapped_pages")
	((complaints || mapped)) || return 0
	echo "the card has $complaints complaints, and $mapped pages are still mapped"
	dmesg | grep -o 'card: .*' | sort -u
	return 1
}

# outcome PATTERN COMMAND: "pass", or the errno and reason of its first record that did not.
outcome() {
	local found=pass fields='"errno":"([A-Z0-9]+)","reason":"(([^"\\]|\\.)*)"'

	echo clear >/proc/krping
	echo "$2" 2>/dev/null >/proc/krping || found='a failure with no record'
	[[ ! $(</proc/krping_results) =~ $fields ]] || found="${BASH_REMATCH[1]}: ${BASH_REMATCH[2]}"
	# shellcheck disable=SC2053 # a pattern
	[[ $found == $1 ]] || { echo "$2: expected '$1', got '$found'"; return 1; }
}

# loopback PATTERN OPTIONS
loopback() {
	outcome "$1" "loopback,addr=$ADDR,$2"
}
