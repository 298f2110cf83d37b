#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# In the guest: test=explore under one card's profile, for KRPING_EXPLORE_SECONDS.
# Usage: explore.sh PROFILE

set -uo pipefail

# shellcheck source=tests/cards/card.sh
. tests/cards/card.sh
# shellcheck source=tests/cards/profiles.sh
. tests/cards/profiles.sh

read -rd '' -a words <<<"${WAYS[$1]}"
card "${SOFT[$1]}" "${words[@]}" || exit
ktap_plan 2
ktap_nested "$1" tests/explore/soak.sh --inside stock "$KRPING_EXPLORE_SECONDS" "${SOFT[$1]}"
ktap_check "$1: the card has no complaint" card_is_content
ktap_exit
