#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# The latency tests: what they move and what they report. Nothing here judges speed.

# shellcheck source=perf.sh
. "$(dirname "$0")/perf.sh"

for test in send_lat write_lat read_lat; do
	per_device "$test, both ends" both_ends "$test" 100 20 1 validate
	per_device "$test, odd sizes" sweep "$test" 3 1:4097:65537 1 4097 65537
	per_device "$test, stopped midway" stopped_midway "$test"
done
per_device 'atomic_lat, both ends' with_atomics atomic_lat both_ends 8 20 1 validate,offset=8
once 'a doubling sweep' sweep write_lat 3 2..16 2 4 8 16

# The samples of one connection follow one another, so they add up to the run.
# samples_add_up TEST SAMPLES-PER-ROUND-TRIP [SIZE]
samples_add_up() {
	local mean elapsed_ns count=100

	transfers "$1" "${3-64}" "$count" 1 ''
	numbers mean elapsed_ns
	holds "$2 * $count * $mean <= $elapsed_ns * 102 / 100"
	holds "$2 * $count * $mean * $SLOW > $elapsed_ns * 60 / 100"
}
bounded once 'send_lat is half the round trip' samples_add_up send_lat 2
bounded once 'write_lat is half the round trip' samples_add_up write_lat 2
bounded once 'read_lat is the whole round trip' samples_add_up read_lat 1
bounded per_device 'atomic_lat is the whole round trip' with_atomics atomic_lat samples_add_up 1 8

one_sample() {
	local min

	transfers read_lat 64 1 1 ''
	numbers min
	has "p50=$min" "p99=$min" "p999=$min" "max=$min" "mean=$min" stddev=0
}
once 'one sample is every percentile' one_sample

# The deviation of two is half their distance, or 0.71 of it with Bessel's correction.
two_samples() {
	local min max mean stddev

	transfers read_lat 64 2 1 ''
	numbers min max mean stddev
	holds "2 * $mean >= $min + $max - 2 && 2 * $mean <= $min + $max + 2"
	holds "$stddev >= ($max - $min) / 2 - $max / 100"
	holds "$stddev <= ($max - $min) * 71 / 100 + $max / 100"
}
once 'the mean and deviation of two samples' two_samples

# write_lat's ends watch a byte of the message, which has only so many values.
once 'write_lat, 1 byte, 300 times' transfers write_lat 1 300 1 validate
bounded once 'a timed run has percentiles' timed send_lat 64 290 2500 duration=300ms
once 'count ends a run before its duration' transfers read_lat 64 5 1 duration=1h
bounded once 'with only its name a test takes 64 bytes and about 2 s' timed write_lat 64 1500 5000 ''
paced once 'the warm-up is not timed' warmup_is_not_timed read_lat 500
once 'the warm-up is not in the counters' warmup_is_not_counted send_lat

per_device 'send_lat, reverse' both_ends send_lat 100 10 1 validate,reverse
per_device 'read_lat, reverse' both_ends read_lat 100 10 1 validate,reverse
per_device 'send_lat, qps and threads' both_ends send_lat 100 10 4 validate,qps=2,threads=2
per_device 'write_lat, qps and threads' transfers write_lat 100 10 4 validate,qps=2,threads=2
per_device 'write_lat, duplex' both_ends write_lat 100 10 2 validate,duplex
per_device 'send_lat, srq' transfers send_lat 100 30 2 validate,srq,qps=2
per_device 'send_lat, imm' with_imm send_lat transfers 100 10 1 validate,imm
per_device 'write_lat, imm' with_imm write_lat transfers 100 10 1 validate,imm
per_device 'send_lat, the shortest queues' transfers send_lat 100 10 1 validate,txdepth=1,rxdepth=1
per_device 'send_lat, inline' transfers send_lat 64 10 1 validate,inline=64
per_device 'write_lat, not inline' transfers write_lat 64 10 1 validate,inline=0
per_device 'write_lat, sge and offset' transfers write_lat 5000 5 1 validate,sge=3,offset=4093
per_device 'send_lat, poll' transfers send_lat 64 10 1 validate,poll
per_device 'write_lat, both ends on one CPU' transfers write_lat 64 10 1 validate,cpu=0
for cq in softirq workqueue; do
	per_device "send_lat, cq=$cq" transfers send_lat 64 10 1 "validate,cq=$cq"
done

once 'wlat' old_spelling wlat write_lat 64
once 'rlat' old_spelling rlat read_lat 64
once 'options repeats the run' \
	repeats send_lat 64 7 count=7,validate 'size=64,txdepth=[1-9]*,inline=[0-9]*,seed=[0-9]*'
once 'memory stays flat' memory_is_flat send_lat 3000

# Both ends and a busy process share a CPU. Its turns take milliseconds.
beside_a_busy_process() {
	local p50 quiet elapsed_ns off_cpu_ns

	needs_counted_time
	transfers write_lat 64 300 1 cpu=0
	numbers p50
	quiet=$p50
	start_peer bash -c 'while :; do :; done'
	clear_records
	transfers write_lat 64 300 1 cpu=0
	numbers p50 elapsed_ns off_cpu_ns
	holds "$p50 < 3 * $quiet"
	holds "$off_cpu_ns > $elapsed_ns / 10 && $off_cpu_ns <= $elapsed_ns"
}
paced per_device "a busy process is not charged to the device" beside_a_busy_process

run_cases
