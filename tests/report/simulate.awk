# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The records of a cluster that does not exist: a ping, a latency and a bandwidth for each pair.
# Usage: awk -v hosts=N [-v faults=1] [-v commands=1] [-v ring=1] -f simulate.awk
#
# With faults, host 3 sends at half speed, the pair from 1 to the last but one fails, the pair
# from the last but one to 2 has a fifth of the speed, and the last host is dead.

function name(host) {
	return "node" host
}

function address(host) {
	return "10.0." int(host / 256) "." host % 256
}

function begin(from, to, test, verdict) {
	printf "{\"schema\":1,\"seq\":%d,\"run\":%d,\"time\":%d,\"role\":\"client\",", ++seq[from],
		seq[from], 1798214883 + round
	printf "\"test\":\"%s\",\"verdict\":\"%s\",\"device\":\"mlx5_0\",\"driver\":\"mlx5_ib\",", test,
		verdict
	printf "\"firmware\":\"28.39.1002\",\"transport\":\"roce\",\"kernel\":\"6.12.0\","
	printf "\"local\":\"%s:40112\",\"peer\":\"%s:35101\",", address(from), address(to)
}

function end(from, to, options) {
	printf "\"options\":\"client,addr=%s,port=9999,%s,warmup=16,seed=%d,", address(to), options,
		rand() * 2 ^ 31
	printf "txdepth=128,signal=1,sge=1,offset=0,cq=direct,qps=1,threads=1,reads=16,retry=7,"
	printf "rnr_retry=7,timeout=10s\",\"host\":\"%s\",\"peer_host\":\"%s\"}\n", name(from), name(to)
}

function figures(size, rate) {
	printf "\"size\":%d,\"iters\":%d,\"bytes\":%.0f,\"elapsed_ns\":1000000000,", size, rate,
		size * rate
	printf "\"bytes_per_s\":%.0f,\"msgs_per_s\":%d,", size * rate, rate
	printf "\"stall_ns\":%d,\"link_bits_per_s\":200000000000,\"mtu\":4096,", 20000 + rand() * 9000
	printf "\"cpu\":{\"client\":{\"threads_ns\":998000000,\"host_ns\":1040000000,\"cpus\":64},"
	printf "\"server\":{\"threads_ns\":997000000,\"host_ns\":1030000000,\"cpus\":64}},"
	printf "\"waits\":{\"polled\":%d,\"event\":0},\"counters\":{},", rate
}

function latency(from, to, test, options, ns) {
	ns *= 1 + rand() / 25
	begin(from, to, test, "pass")
	figures(64, 1e9 / ns)
	printf "\"lat_ns\":{\"min\":%d,\"p50\":%d,\"p99\":%d,\"p999\":%d,\"max\":%d,\"mean\":%d,",
		ns * 0.9, ns, ns * (1.5 + rand() / 10), ns * 3, ns * 9, ns * 1.1
	printf "\"stddev\":%d},\"percentiles_ns\":{\"10\":%d,\"25\":%d,\"50\":%d,\"75\":%d,", ns / 7,
		ns * 0.92, ns * 0.95, ns, ns * 1.1
	printf "\"90\":%d,\"95\":%d,\"99\":%d,\"99.9\":%d,\"99.99\":%d,\"99.999\":%d},", ns * 1.2,
		ns * 1.3, ns * 1.5, ns * 3, ns * 5, ns * 8
	end(from, to, "test=" test ",size=64," options)
}

function bandwidth(from, to, mib) {
	if (faults && from == 1 && to == hosts - 1) {
		begin(from, to, "write_bw", "fail")
		printf "\"errno\":\"ETIMEDOUT\",\"reason\":\"no completion for 10 s\","
		printf "\"trace\":[{\"side\":\"client\",\"ago_ns\":9000,\"what\":\"post WRITE qp=18\"}],"
	} else {
		mib = 23000 * (1 - rand() / 25)
		if (faults && from == 3)
			mib = 11500
		if (faults && from == hosts - 1 && to == 2)
			mib = 4600
		begin(from, to, "write_bw", "pass")
		figures(65536, mib * 16)
	}
	end(from, to, "test=write_bw,size=65536,duration=1s")
}

function inventory(host) {
	printf "{\"schema\":1,\"test\":\"cluster\",\"host\":\"%s\",\"inventory\":true,", name(host)
	printf "\"release\":\"1.1\",\"kernel\":\"6.12.0\",\"device\":\"mlx5_0\",\"port\":1,"
	printf "\"driver\":\"mlx5_ib\",\"firmware\":\"28.39.1002\",\"link_bits_per_s\":200000000000,"
	printf "\"mtu\":%d,\"address\":\"%s\"}\n", faults && host == 3 ? 1024 : 4096, address(host)
}

function finding(kind, host, reason) {
	printf "{\"schema\":1,\"time\":%d,\"finding\":\"%s\",\"hosts\":[\"%s\"],", 1798214883 + round,
		kind, name(host)
	printf "\"test\":\"cluster\",\"verdict\":\"fail\",\"reason\":\"%s %s\",", name(host), reason
	printf "\"command\":\"krping cluster --hosts node1,%s\"}\n", name(host)
}

BEGIN {
	srand(1)
	alive = hosts - (faults > 0)
	for (from = 1; from <= alive; from++)
		inventory(from)
	for (round = 1; round < (ring ? 2 : alive); round++) {
		for (from = 1; from <= alive; from++) {
			to = (from + round - 1) % alive + 1
			if (commands != 1) {
				latency(from, to, "ping", "validate,count=100", 9000)
				latency(from, to, "send_lat", "duration=1s", 2000)
			}
			bandwidth(from, to)
		}
	}
	if (faults) {
		finding("slow_sender", 3, "sends at 11500 MiB/s, and the others at 22500 MiB/s")
		finding("unreachable", hosts, "does not answer")
	}
}
