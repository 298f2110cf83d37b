#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# In the guest: rejects over a link that lets the FIN overtake them. Stock siw loses some of them.

set -euo pipefail

modprobe sch_netem
tc qdisc add dev lo root netem delay 2ms reorder 50%
./krping run loopback,addr=198.51.100.1,test=verbs,case=life.reject,count=10
