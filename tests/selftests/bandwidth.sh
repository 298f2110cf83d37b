#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# The bandwidth tests: what they move and what they report. Nothing here judges speed.

# shellcheck source=perf.sh
. "$(dirname "$0")/perf.sh"

# The counts are primes past the queue's depth: slots are reused, and the last batch is short.
for test in send_bw write_bw read_bw; do
	per_device "$test, both ends" both_ends "$test" 100 307 1 validate
	per_device "$test, not validated" transfers "$test" 64 307 1 ''
	per_device "$test, odd sizes" sweep "$test" 5 1:4097:65537 1 4097 65537
	per_device "$test, duplex, qps and threads" \
		both_ends "$test" 100 11 8 validate,duplex,qps=2,threads=2,txdepth=4
	per_device "$test, reverse" both_ends "$test" 100 11 1 validate,reverse,txdepth=4
	per_device "$test, batch and signal" \
		transfers "$test" 100 53 1 validate,txdepth=8,batch=3,signal=5
	per_device "$test, stopped midway" stopped_midway "$test"
done
per_device 'atomic_bw, both ends' with_atomics atomic_bw both_ends 8 307 1 validate
per_device 'atomic_bw, duplex and qps' \
	with_atomics atomic_bw transfers 8 23 4 validate,duplex,qps=2,offset=4088
once 'a doubling sweep' sweep write_bw 3 2..16 2 4 8 16
per_device 'a message past one registration' transfers write_bw $(((2 << 20) + 4097)) 2 1 validate
once 'validate asked by the server' both_ends write_bw 100 11 1 '' validate

bounded per_device 'duration ends a run' timed send_bw 64 290 2500 size=64,duration=300ms
once 'count ends a run before its duration' transfers write_bw 64 5 1 duration=1h
bounded once 'with only its name a test takes 64 KiB and about 2 s' timed write_bw 65536 1500 9000 ''
paced once 'the warm-up is not timed' warmup_is_not_timed write_bw 2000
per_device 'a validated warm-up' transfers send_bw 100 11 1 validate,warmup=13,txdepth=4
once 'the warm-up is not in the counters' warmup_is_not_counted write_bw

# With no RNR retry, which siw never has, one SEND too many ends the connection.
per_device 'send_bw waits for a receiver of one buffer' \
	transfers send_bw 100 53 1 validate,rxdepth=1,txdepth=64,rnr_retry=0
per_device 'send_bw waits for a short receive queue, duplex' \
	transfers send_bw 64 101 2 duplex,rxdepth=5,txdepth=64,rnr_retry=0
per_device 'send_bw, srq' transfers send_bw 100 53 3 validate,srq,qps=3,rxdepth=8,rnr_retry=0
per_device 'send_bw, imm' with_imm send_bw transfers 100 53 1 validate,imm
per_device 'write_bw, imm' with_imm write_bw transfers 100 53 1 validate,imm,rxdepth=4,rnr_retry=0
per_device 'txdepth=1' transfers write_bw 100 11 1 validate,txdepth=1
per_device 'batch and signal as deep as the queue' \
	transfers write_bw 100 53 1 validate,txdepth=8,batch=8,signal=8
per_device 'reads=1' transfers read_bw 100 23 1 validate,reads=1
per_device 'inline' transfers write_bw 64 53 1 validate,inline=64
per_device 'sge and offset' transfers send_bw 5000 11 1 validate,sge=3,offset=4093
per_device 'poll' transfers write_bw 64 53 1 validate,poll
for cq in softirq workqueue; do
	per_device "cq=$cq" transfers send_bw 64 53 1 "validate,cq=$cq"
done

# writers OPTIONS LINE...: those lines of /proc/krping count WRITEs. The server's is the first.
writers() {
	local line

	serve
	client OK "test=write_bw,size=64,count=0,background,name=c,$1"
	for line in "${@:2}"; do
		await_live "$line-$DEV $ANY $ANY $ANY $ANY [1-9]* $ANY $ANY $ANY"
	done
	is_live "*-$DEV $ANY $ANY $ANY $ANY [1-9]* $ANY $ANY $ANY"
	matches 'the number of ends that write' "${#PICKED[@]}" $(($# - 1))
	expect OK stop=c
	expect OK await=server
}
ANY='+([0-9])'
once 'the client initiates' writers '' 2
once 'with reverse the server does' writers reverse 1
once 'with duplex both do' writers duplex 1 2

# pinned CPU
pinned() {
	local task name line found=0

	[[ $(</sys/devices/system/cpu/online) == 0-* ]] || skip 'needs CPUs 0 and 1'
	loopback OK "test=write_bw,size=64,count=0,threads=2,cpu=$1,background,name=c"
	await_count write 0
	for task in /proc/[0-9]*; do
		read -r name <"$task/comm" || continue
		[[ $name == krping* && ! -e $task/exe ]] || continue
		line=$(<"$task/status")
		[[ $line != *Cpus_allowed_list:?"$1"$'\n'* ]] || found=$((found + 1))
	done 2>/dev/null
	holds "$found >= 2"
	expect OK stop=c
}
once 'cpu= pins the threads' pinned 1

once 'bw' old_spelling bw write_bw 65536
once 'options repeats the run' repeats send_bw 333 14 size=333,count=7,duplex \
	'txdepth=[1-9]*,rxdepth=[1-9]*,batch=[1-9]*,signal=[1-9]*'
once 'memory stays flat' memory_is_flat send_bw 6000

per_device 'a batch gives way to signal=' transfers write_bw 64 53 1 txdepth=8,batch=5,signal=7
for test in write_bw read_bw; do
	bounded per_device "many threads of $test end on time" \
		timed "$test" 65536 100 200 threads=16,duration=100ms,warmup=1
done

run_cases
