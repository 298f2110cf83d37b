# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Ports, addresses and patterns: who is tested against whom.

case_several_ports_meet_their_like_on_any_subnets() {
	local bits first

	# A subnet for each rail, one for all, and one for each port.
	for bits in 16 8 32; do
		hosts 6 2 $bits
		both_ways slow 3 all 3 1
		both_ways slow 5 all 3
		cluster 1 write_bw
		finds 'slow_host n3' 'slow_host n5'
		same "$(finding slow_host '"\(.hosts) \(.devices)"' | sort | xargs)" '[n3] [sim1] [n5] [sim0,sim1]'
		same "$(jq -r 'select(.peer_host) | .device + .peer_device' out | sort -u | xargs)" \
			'sim0sim0 sim1sim1'
		same "$(pairs | wc -l)" 60
	done
	# The subnet counts for more than the name, and a rail is compared only with itself.
	hosts 4 2
	fault slow all all 10 1
	port sim0 1 2 && first=$PORT
	port sim1 0 2
	describe 2 "$first" "$PORT"
	cluster 0 write_bw
	# A record names the port at each end, whatever the module calls its device.
	same "$(jq -r 'select(.host == "n2" and .peer_host) | .device + .peer_device' out |
		sort -u | xargs)" 'sim0sim1 sim1sim0'
}

case_an_address_is_one_that_the_others_can_reach() {
	local host

	hosts 4
	alter 2 's/"addresses":\[/&{"address":"10.9.0.2","bits":24,"mtu":1500},/'
	cluster 0
	# IPv6, where one host has nothing else.
	for host in 1 2 3 4; do
		alter $host "s/\"addresses\":\[/&{\"address\":\"fd00::$host\",\"bits\":64,\"mtu\":9000},/"
	done
	alter 3 's/,{"address":"10[^}]*}//'
	cluster 0
	same "$(jq -r 'select(.inventory) | .address' out | xargs)" 'fd00::1 fd00::2 fd00::3 fd00::4'
	# Routed, and with another name for the device.
	hosts 4 1 32
	alter 2 s/sim0/rocep1s0/g
	cluster 0
	same "$(pairs | wc -l)" 12
	lines err 1 'write_bw on sim0 etc.: *'
}

case_a_missing_port_or_a_wrong_address_is_a_finding() {
	hosts 8 2
	alter 2 's/"active":true/"active":false/2'
	alter 3 's/"addresses":\[[^]]*\]/"addresses":[]/'
	describe 4
	alter 5 s/10.1.0.5/10.7.0.5/
	alter 7 s/10.0.0.7/10.0.0.6/
	alter 8 's/10.1.0.8/10.1.0.8,allow=all/'
	cluster 1 write_bw
	finds 'port n2' 'port n3' 'port n4' 'port n8' 'failing_host n5' 'address n6,n7'
	because port '*only 1 of the usual 2 ports can be used; sim1 is down*sim0 has no IP address*'
}

# repeats FINDING...: the command of the first finding finds these.
repeats() {
	eval "$(jq -r 'select(.finding) | .command' out | head -1) --json" >again 2>err
	mv again out
	finds "$@"
}

case_a_port_that_is_down_is_a_finding_unless_it_is_spare() {
	local host

	hosts 2 2
	alter 2 's/"active":true/"active":false/2'
	cluster 1 write_bw
	finds 'port n2'
	hosts 4 2
	for host in 1 2 3; do
		alter $host 's/"active":true/"active":false/2'
	done
	cluster 1 write_bw
	finds 'port n1,n2,n3'
	repeats 'port n1,n2,n3'
	alter 4 's/"active":true/"active":false/2'
	cluster 0 write_bw
	lines err 1 'Spare ports are not tested: sim1 is down'
	cluster 1 --device sim0 --device sim1 write_bw
	finds 'port n1,n2,n3,n4'
	# InfiniBand without IPoIB, beside a network for management.
	hosts 2 2
	for host in 1 2; do
		alter $host 's/Ethernet/InfiniBand/; s/"addresses":\[[^]]*\]/"addresses":[]/'
	done
	cluster 1 write_bw
	because port 'sim0 has no IP address'
}

case_the_order_of_addresses_does_not_split_a_fabric() {
	local host

	hosts 4
	for host in 1 2; do
		alter $host "s/\"addresses\":\[/&{\"address\":\"10.9.0.$host\",\"bits\":16,\"mtu\":9000},/"
	done
	for host in 3 4; do
		alter $host "s/9000}/&,{\"address\":\"10.9.0.$host\",\"bits\":16,\"mtu\":9000}/"
	done
	cluster 0 write_bw
	same "$(pairs | wc -l)" 12
}

case_the_command_of_a_difference_blames_the_same_hosts() {
	local host

	hosts 7
	for host in 1 2 3; do
		alter $host s/9000/1500/
	done
	cluster 1 write_bw
	repeats 'mtu n1,n2,n3'
}

case_device_picks_ports() {
	local first

	hosts 4 2
	both_ways slow 3 all 3 1
	cluster 0 --device '*0' write_bw
	same "$(pairs | wc -l) $(grep -c sim1 out)" '12 0'
	cluster 1 --device mlx5_0
	finds 'port n1,n2,n3,n4'
	hosts 3
	port sim0 0 1 && first=$PORT
	port spare 5 1
	describe 1 "$first" "$PORT"
	cluster 0
	lines err 1 'spare is not tested, *'
}

case_patterns_test_their_pairs() {
	hosts 5
	cluster 0 --pattern ring write_bw
	same "$(pairs | tr -d 'n ' | sort | xargs)" '12 15 21 23 32 34 43 45 51 54'
	cluster 0 --pattern bisection write_bw
	same "$(pairs | tr -d 'n ' | sort | xargs)" '13 14 25 31 41 52'
	cluster 0 --pattern incast write_bw
	same "$(pairs | cut -d' ' -f2 | uniq -c | xargs)" '4 n1 4 n2 4 n3 4 n4 4 n5'
	hosts 20
	cluster 0 --pattern random:3 write_bw
	pairs | sort >first
	same "$(uniq first | cut -d' ' -f1 | uniq -c | awk '$1 == 3' | wc -l)" 20
	cluster 0 --pattern RANDOM:3 write_bw
	same "$(pairs | sort)" "$(<first)"
	cluster 0 --pattern random:3 --seed 1 write_bw
	[[ $(pairs | sort) != "$(<first)" ]] || fail 'the seed changes nothing'
}

case_every_pattern_finds_the_host_and_spares_its_partners() {
	local pattern

	hosts 24
	both_ways slow 4 all 3
	both_ways slow 6 all 3
	echo 'exit 255' >login/n9
	for pattern in ring bisection incast random; do
		cluster 1 --pattern $pattern write_bw
		finds 'slow_host n4' 'slow_host n6' 'unreachable n9'
	done
	hosts 24
	both_ways slow 1-18 19-24 3
	cluster 1 --pattern random:12 write_bw
	finds 'slow_group n19,n20,n21,n22,n23,n24'
}

# Each client in "sent" has a server that admits it, and no server admits any other.
admits_its_clients() {
	same "$(sed -nE 's/.* server,addr=([^,]*),port=([0-9]*),allow=([^,]*).*/\1 \2 \3/p' sent |
		awk '{ for (n = split($3, all, "+"); n; n--) print $1, $2, all[n] }' | sort)" \
		"$(sed -nE 's/.* client,addr=([^,]*),port=([0-9]*),src=([^,]*).*/\1 \2 \3/p' sent | sort)"
}

case_servers_admit_only_their_clients() {
	export SIM_FORK=1
	hosts 4
	fault noise all all 0
	: >sent
	cluster 0 --port 9000 send_lat poll timeout=3s
	admits_its_clients
	lines sent 12 'n? server,*,port=9000,*,clients=1,*,poll,timeout=3s,*'
	hosts 30
	fault noise all all 0
	: >sent
	cluster 0 --pattern incast write_bw
	admits_its_clients
	# allow= is too short for 29 addresses.
	lines sent 2 'n30 server,*,barrier,*'
	lines sent 2 'n30 server,*,port=7175,*'
	same "$(ls listening)" ''
}

case_a_server_that_cannot_listen_is_named_with_its_reason() {
	hosts 4
	fault noise all all 0
	fault busy 2 2
	SIM_FORK=1 cluster 1 write_bw
	finds 'failing_direction n2 server'
	because failing_direction '*EADDRINUSE: the server did not start: cannot listen'
	same "$(jq -r 'select(.peer_host == "n2") | .verdict' out | sort -u)" fail
}
