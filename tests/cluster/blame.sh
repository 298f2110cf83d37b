# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Planted faults, each of which must be named exactly. The noise is the same in every run.

case_a_sound_cluster_passes_with_all_pairs_tested() {
	local count test

	for count in 2 3 7 16; do
		hosts $count
		cluster 0
		finds
		for test in ping send_lat write_bw; do
			same "$(pairs $test | wc -l) $(pairs $test | awk '$1 != $2' | sort -u | wc -l)" \
				"$((count * (count - 1))) $((count * (count - 1)))"
		done
		lines err 1 "$count hosts, $((count * (count - 1))) pairs, $((count - 1 + count % 2)) round*"
	done
	same "$(jq -c 'select(.inventory and .host == "n3") | del(.time, .release)' out)" \
		'{"schema":1,"host":"n3","inventory":true,"kernel":"6.12.0","device":"sim0","port":1,"driver":"sim","firmware":"1.0","link_bits_per_s":100000000000,"mtu":9000,"address":"10.0.0.3"}'
}

case_noise_blames_nobody() {
	local seed count retests=0

	for seed in {1..10}; do
		for count in 3 16; do
			hosts $count
			fault noise all all 0.15
			fault spikes all all 0.03
			SIM_SEED=$seed cluster 0 write_bw send_lat
			retests=$((retests + $(grep -c '"retest"' out)))
		done
	done
	((retests > 100)) || fail "the noise made only $retests retests"
}

case_one_slow_host_is_one_finding() {
	local count

	for count in 3 4 16; do
		hosts $count
		both_ways slow 2 all 2
		both_ways late 2 all 5
		cluster 1
		finds 'slow_host n2'
	done
	because slow_host 'n2 is slow with 15 of 15 partners: alone, write_bw gives 5??? MiB/s, against 11??? *'
	# Its command finds it again.
	eval "$(finding slow_host .command) --json" >again 2>err
	mv again out
	finds 'slow_host n2'
}

case_the_threshold_says_what_is_slow() {
	hosts 8
	both_ways slow 2 all 1.15
	both_ways late 3 all 1.6
	cluster 0
	cluster 1 --threshold 5
	finds 'slow_host n2'
	both_ways late 4 all 3
	cluster 1
	finds 'slow_host n4'
	because slow_host '*send_lat gives 4.?? us, against 1.?? us*'
}

case_a_direction_follows_the_data() {
	local command

	hosts 8
	fault slow 3 all 4
	fault slow all 6 4
	for command in write_bw read_bw write_bw,reverse; do
		cluster 1 $command
		finds 'slow_direction n3 sender' 'slow_direction n6 receiver'
	done
}

case_a_bad_pair_blames_neither_host_alone() {
	hosts 16
	both_ways slow 3 9 10
	both_ways late 3 9 10
	fault slow 4 5 3
	both_ways fail 11 12 ETIMEDOUT
	cluster 1
	finds 'slow_pair n3,n9' 'slow_pair n4,n5' 'failing_pair n11,n12'
	because slow_pair '*the path from n4 to n5 is slow*'
	same "$(finding failing_pair .errno)" ETIMEDOUT
}

case_a_slow_link_names_the_group_behind_it() {
	hosts 16
	both_ways slow 1-8 9-16 3
	cluster 1
	finds 'slow_group n1,n2,n3,n4,n5,n6,n7,n8'
	same "$(finding slow_group '.other_hosts | join(",")')" n9,n10,n11,n12,n13,n14,n15,n16
	hosts 16
	both_ways slow 1-14 15-16 3
	cluster 1
	finds 'slow_group n15,n16'
	hosts 8
	both_ways fail 1-5 6-8 EHOSTUNREACH
	cluster 1
	finds 'failing_group n6,n7,n8'
}

case_a_quarter_bad_in_noise_are_each_named() {
	local seed

	hosts 16
	fault noise all all 0.1
	fault spikes all all 0.02
	both_ways slow 5-8 all 3
	for seed in {1..5}; do
		SIM_SEED=$seed cluster 1 write_bw
		finds 'slow_host n'{5..8}
	done
}

case_half_of_the_hosts_may_be_slow() {
	hosts 4
	both_ways slow 3-4 all 10
	cluster 1 write_bw
	finds 'slow_host n'{3,4}
	hosts 16
	both_ways slow 9-16 all 2
	cluster 1 write_bw
	finds 'slow_host n'{9..16}
}

case_a_limit_that_is_missed_only_under_load_fails_a_test_of_load() {
	hosts 4
	fault fail_once 1 3 ERANGE
	cluster 0 write_bw
	cluster 1 --pattern bisection write_bw
	finds 'flaky n1,n3'
}

case_many_faults_at_once_are_told_apart() {
	local seed

	hosts 32
	fault noise all all 0.1
	fault spikes all all 0.02
	both_ways slow 2 all 9
	fault slow 20 all 9
	both_ways slow 5 6 9
	both_ways slow 1-12 13-32 3
	fault die 30 all 20
	alter 9 s/9000/1500/
	for seed in {1..3}; do
		SIM_SEED=$seed cluster 1 write_bw
		finds 'slow_host n2' 'slow_direction n20 sender' 'slow_pair n5,n6' 'mtu n9' 'died n30' \
			'slow_group n1,n3,n4,n5,n6,n7,n8,n9,n10,n11,n12'
	done
}

case_a_host_in_many_bad_pairs_is_their_cause() {
	hosts 16
	both_ways slow 2 5-9 4
	cluster 1 write_bw
	finds 'slow_host n2'
}

case_two_hosts_can_only_blame_their_path() {
	hosts 2
	fault slow 2 1 3
	cluster 1
	finds 'slow_pair n1,n2'
	because slow_pair 'the path from n2 to n1 is slow*'
	lines err 1 'With two hosts, *'
	both_ways fail 1 2 EIO
	cluster 1
	finds 'failing_pair n1,n2'
}

case_a_retest_clears_a_slow_run_but_not_a_failure() {
	hosts 8
	fault dip 2 5 10
	cluster 0
	same "$(jq -c 'select(.retest and .host == "n2") | [.peer_host, .test]' out)" '["n5","write_bw"]'
	fault fail_once 3 4 ECONNRESET
	fault fail_once 6 7 EBADMSG
	cluster 1
	finds 'flaky n3,n4' 'wrong_data n6,n7'
}

case_wrong_data_hides_behind_no_other_finding() {
	hosts 8
	both_ways slow 2 all 3
	fault fail_once 2 5 EBADMSG
	both_ways fail 7 all EBADMSG
	cluster 1
	finds 'slow_host n2' 'wrong_data n2,n5' 'failing_host n7'
	same "$(finding failing_host .errno)" EBADMSG
}

case_a_port_that_reaches_nobody_is_not_waited_for_in_every_round() {
	hosts 40
	both_ways fail 7 all ETIMEDOUT
	cluster 1 ping write_bw
	finds 'failing_host n7'
	same "$(pairs ping | grep -c '^n7 ') $(pairs write_bw | grep -cw n7)" '20 0'
}

case_a_failure_everywhere_is_one_finding() {
	hosts 5
	fault fail all all EOPNOTSUPP
	cluster 1
	finds 'failing_all n1,n2,n3,n4,n5'
	fault refuse all all
	cluster 2
	warns 'the hosts refuse a command: the test takes no such option'
	hosts 2
	fault refuse all all
	cluster 2
}

case_more_bad_pairs_than_can_be_told_share_a_finding() {
	local host

	hosts 72
	for ((host = 1; host < 72; host += 2)); do
		fault slow $host $((host + 1)) 5
	done
	cluster 1 write_bw
	same "$(finding slow_pair .finding | wc -l) $(finding many_pairs '.hosts | length')" '32 8'
	lines err 1 'also slow_pair: n*'
}

case_a_host_that_differs_is_named_once_with_what_follows() {
	hosts 8
	alter 2 s/9000/1500/
	both_ways slow 2 all 2
	alter 3 s/100000000000/25000000000/
	alter 4 's/"1\.0"/"0.9"/'
	alter 5 's/"1\.0"/"0.9"/'
	alter 6 s/6.12.0/6.1.0/
	alter 7 's/"driver":"sim"/"driver":"other"/'
	cluster 1
	finds 'mtu n2' 'link_rate n3' 'firmware n4,n5' 'kernel n6' 'driver n7'
	because mtu 'the MTU is 1500 on n2, but 9000 on 7 other hosts; n2 is slow with *'
	because link_rate 'the link rate is 25 Gb/s on n3, but 100 Gb/s on 7 other hosts'
	hosts 2
	alter 2 s/9000/1500/
	cluster 1
	finds 'mtu n1,n2'
}
