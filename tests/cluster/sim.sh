# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Clusters of simulated hosts, in the current directory. See sim.c.
# shellcheck disable=SC2034 # for the scripts that source this

RSH=$TOP/tests/cluster/rsh
# Were the real agent ever started, it would find no module to load.
export KRPING_KO=/nonexistent

# sim_build OBJECTS PROGRAM CFLAGS: links the krping that sim.c takes over.
sim_build() {
	local wrapped=(host_need_module host_describe host_read_counters host_send host_stop job_start)

	# shellcheck disable=SC2086 # several flags
	gcc -c $3 -Wall -D_GNU_SOURCE -I"$TOP" -I"$TOP/tools/shim" -I/usr/include/json-c \
		-o "$2.o" "$TOP/tests/cluster/sim.c" &&
		make -s -j"$(nproc)" -C "$TOP/tools/krping" O="$1" PROGRAM="$2" CFLAGS="$3" \
			LDFLAGS="${wrapped[*]/#/-Wl,--wrap=} $2.o"
}

# port NAME RAIL HOST [BITS]: sets PORT to its description.
port() {
	printf -v PORT '{"name":"%s","device":"%s","port":1,"active":true,"driver":"sim",%s,%s}' \
		"$1" "$1" '"firmware":"1.0","link_layer":"Ethernet","link_bits_per_s":100000000000' \
		"\"addresses\":[{\"address\":\"10.$2.$(($3 / 256)).$(($3 % 256))\",\"bits\":${4:-16},\"mtu\":9000}]"
}

# describe HOST PORT...
describe() {
	local IFS=,

	echo "{\"kernel\":\"6.12.0\",\"ports\":[${*:2}]}" >"facts/n$1"
}

# hosts COUNT [RAILS [BITS]]: a sound cluster of n1 and so on, whose list is HOSTS.
hosts() {
	local host rail ports

	rm -rf facts login
	mkdir -p facts login listening
	: >faults
	for ((host = 1; host <= $1; host++)); do
		ports=()
		for ((rail = 0; rail < ${2:-1}; rail++)); do
			port "sim$rail" "$rail" "$host" "${3-}"
			ports+=("$PORT")
		done
		describe "$host" "${ports[@]}"
	done
	HOSTS="n[1-$1]"
}

# fault KIND FROM TO [VALUE [RAIL]]: the hosts are a number, FIRST-LAST or "all".
fault() {
	local from=${2/all/0-65535} to=${3/all/0-65535}

	echo "$1 ${from%-*} ${from#*-} ${to%-*} ${to#*-} ${5:--1} ${4:-1}" >>faults
}

# both_ways KIND HOSTS HOSTS [VALUE [RAIL]]
both_ways() {
	fault "$@"
	fault "$1" "$3" "$2" "${@:4}"
}
