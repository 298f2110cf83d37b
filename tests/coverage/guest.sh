#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# In the guest: run "krping check", delete the devices, and print the drivers' counters as an
# archive, in lines that start with "gcda ". The exit status is the check's.
# Usage: guest.sh [ARGUMENT OF krping check...]

set -uo pipefail

# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tests/drivers.sh
. tests/drivers.sh

[[ ${KRPING_GUEST-} == 1 ]] || die 'this is for the guest'

# Only the kernel's use may count. Away from krping-mw-peer, the check skips real windows.
cp krping /tmp || exit
PATH=/tmp /tmp/krping check --expect tests/selftests/known-faults --tap "$@"
status=$?

for driver in "${!MODULE[@]}"; do
	timeout 60 rdma link delete "${driver}0" || { say "cannot delete ${driver}0"; status=1; }
	mkdir -p "/tmp/counters/$driver"
	printf %s "/tmp/counters/$driver" >"/sys/module/${MODULE[$driver]}/parameters/counters" ||
		exit
done
tar -C /tmp/counters -cz . | base64 | sed 's/^/gcda /' || exit
exit "$status"
