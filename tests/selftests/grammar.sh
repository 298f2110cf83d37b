#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# The command language: what means the same, what is refused, and writes of many lines.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# Sets VALUE to the settings that the text in $1 ran with.
options_of() {
	clear_records
	expect_raw OK "$1"
	record role=client verdict=pass
	field options
}

# same_as_clean TEXT: in TEXT, @ stands for the address and the port.
same_as_clean() {
	local clean

	loopback OK "port=$PORT,seed=1,size=100,count=2,validate,mem_mode=mr,txdepth=8"
	pinged role=client 100 2
	field options
	clean=$VALUE
	options_of "${1/@/addr=$ADDR,port=$PORT,seed=1}"
	[[ $VALUE == "$clean" ]] || fail "expected '$clean', got '$VALUE'"
}

body=size=100,count=2,validate,mem_mode=mr,txdepth=8
once 'no final newline' same_as_clean "loopback,@,$body"
once 'CRLF and a BOM' same_as_clean $'\xef\xbb\xbf'"loopback,@,$body"$'\r\n'
once 'blank lines and comments' same_as_clean $'\n# a, b\n \t\n'"loopback,@,$body"$'\n\n#end\n'
once 'empty items' same_as_clean ",loopback,,@, ,$body,"
once 'spaces and tabs' same_as_clean \
	$' loopback ,@,\tsize = 100\t, count\t=2,validate , mem_mode= mr,txdepth=8 \n'
once 'letter case' same_as_clean 'LoopBack,@,SIZE=100,Count=2,VALIDATE,Mem_Mode=MR,TXdepth=8,test=PING'
once 'hyphens' same_as_clean 'loopback,@,size=100,count=2,validate,mem-mode=mr,tx-depth=8'
once 'any order' same_as_clean 'txdepth=8,mem_mode=mr,validate,count=2,size=100,@,loopback'
once 'the last repeat wins' same_as_clean "loopback,size=7,count=9,mem_mode=reg,@,$body,validate"
once 'hexadecimal, and a zero that changes nothing' same_as_clean "loopback,@,$body,size=0x64,txdepth=08"
once 'a comment after the command' same_as_clean "loopback,@,$body # twice, at size=100"
once 'blanks for commas' same_as_clean "loopback @ ${body//,/ } ping"

sizes_mean() {
	local spelling

	for spelling in "${@:2}"; do
		clear_records
		loopback OK "count=1,size=$spelling"
		pinged role=client "$1" 1
	done
}
once 'sizes in k' sizes_mean 2048 2k 2K 2kB 2KiB
once 'sizes in M' sizes_mean 1048576 1M 1MiB

# synonyms OTHER ITEM...: the ITEMs all give the same settings, and OTHER does not.
synonyms() {
	local item first=''

	for item in "${@:2}" "$1"; do
		clear_records
		loopback OK "port=$PORT,seed=1,count=1,$item"
		record role=client
		field options
		if [[ $item == "$1" ]]; then
			[[ $VALUE != "$first" ]] || fail "$1 is taken for $2"
		else
			[[ $VALUE == "${first:=$VALUE}" ]] || fail "$item gives '$VALUE', not '$first'"
		fi
	done
}
once 'times' synonyms timeout=3599 timeout={1h,60m,3600s,3600,3600000ms}
once 'fastreg is reg' synonyms mem_mode=mr mem_mode={reg,fastreg}
once 'window is mw' synonyms mem_mode=reg mem_mode={mw,window}

# is_refused COMMAND PATTERN
is_refused() {
	expect EINVAL "$1"
	records 0
	read_log
	logged 1 '*'
	logged 1 "$2"
	matches 'the refusal' "${LOG[0],,}" '* error*|* failed*'
}

# bad_item ITEM [HINT]: the line quotes the item, and HINT is what it must allow or offer.
bad_item() {
	is_refused "server,addr=$ADDR,port=$PORT,wait=100ms,$1" "*$1*${2-}*"
}

for item in size={0,-1,,12x,1.3k,2G,16E,18446744073709551680,8..4,4..,4:0} \
	count={-1,010,0x,1k2,99999999999999999999} port={65536,http} tos=256 retry=8 rnr_retry=8 \
	ack_timeout=32 txdepth=0 timeout=5x duration=-1 validate=1 size \
	addr={192.0.2,192.0.2.256,2001:db8:::1}; do
	once "refuses $item" bad_item "$item"
done
once 'a bad keyword is told the good ones' bad_item mem_mode=quick 'reg*mw'
once 'a bad number is told the range' bad_item tos=300 255
once 'a test that does not exist is told those that do' bad_item test=teleport ping
once 'a misspelt flag is offered the nearest' bad_item valdate validate
once 'a misspelt option is offered the nearest' bad_item cuont=1 count
once 'a leading zero is shown both ways' bad_item count=010 '10 in decimal and 8 in octal'

# not_honoured OPTIONS NAME
not_honoured() {
	is_refused "loopback,addr=$ADDR,count=1,$1" "*\"$2*"
}
for item in txn,size=4k txn,txdepth=8 verbs,duration=1 mw,size=64 ping,duplex ping,warmup=5 \
	write_lat,batch=4 read_bw,inline=64 write_bw,server_inv write_bw,rxdepth=4 atomic_bw,size=64 \
	send_bw,max_loss=5 conn,mem_mode=mr write_bw,test=read_bw verbs,rnr_retry=0; do
	name=${item#*,}
	once "refuses test=$item" not_honoured "test=$item" "${name%=*}"
done
for item in clients=8 barrier allow=all; do
	once "refuses a client's $item" is_refused "client,addr=192.0.2.1,$item" '*is for a server*'
done

old_commands_run() {
	local options

	for options in fr,server_inv,local_dma_lkey rlat,read_inv,verbose bw,duplex,txdepth=4,poll; do
		loopback OK "count=2,size=64,$options"
	done
}
once "the old krping's flags go with options that they ignore" old_commands_run

server_takes_any_option() {
	serve size=4k,batch=8,qps=2,warmup=3,local_dma_lkey,max_loss=5,clients=2
	client OK test=write_bw,count=2
	old_client 64 2
	expect OK await=server
}
once "a server's options do not stand in a client's way" server_takes_any_option

suite_repeats() {
	loopback OK "case=$1,count=3"
	records 3
	for RECORD in "${RECORDS[@]}"; do
		has "case=${1#*.}" verdict=pass 'options=!(*count=*)'
	done
}
once 'count= repeats test=verbs' suite_repeats verbs.data.opcode.send
once 'count= repeats test=mw' suite_repeats mw.fastreg.stale.unbind.read

once 'refuses no role' is_refused count=1 '*client*server*'
once 'refuses two roles' is_refused client,server,wait=100ms '*client*'
once 'refuses a client without an address' is_refused client,count=1 '*addr*'
once 'refuses a name of 65 characters' is_refused "server,wait=100ms,name=$(printf %065d 0)" '*name*64*'
once 'refuses a control character in a name' is_refused $'server,wait=100ms,name=a\033b' '*name*'

refusal_can_be_read_back() {
	local fd line

	exec {fd}<>"$COMMANDS"
	echo valdate 2>"$TMP/error" 1>&"$fd"
	read_verdict "$TMP/error"
	matches valdate "$VERDICT" EINVAL
	is_idle || fail "another descriptor shows '${LIVE[*]}'"
	line=$(cat <&"$fd")
	matches 'the next read' "$line" '*valdate*validate*'
	read_log
	[[ ${LOG[0]} == *"$line" ]] || fail "read '$line', logged '${LOG[0]}'"
}
once 'a refusal can be read back' refusal_can_be_read_back

lines_run_in_order() {
	local run="loopback,addr=$ADDR,count=1"

	expect_raw OK "$run,name=a"$'\n'"$run,name=b,size=5"$'\r\n'"$run,name=c"
	records 3
	matches 'the order' "${RECORDS[*]}" '*"name":"a"*"name":"b"*"name":"c"*'
	pinged name=b 5 1
	pinged name=c 64 1
}
once 'lines run in order, each with its own options' lines_run_in_order

bad_line_runs_nothing() {
	expect_raw EINVAL "loopback,addr=$ADDR,count=1"$'\nvaldate\n'
	records 0
}
once 'a bad second line keeps the first from running' bad_line_runs_nothing

failure_ends_the_write() {
	local run="loopback,addr=$ADDR,count=1"

	expect_raw ETIMEDOUT "$run,name=a"$'\n'"server,addr=$ADDR,port=$PORT,wait=50ms"$'\n'"$run"
	records 2
	pinged name=a 64 1
	failed role=server ETIMEDOUT
}
once 'the first line that fails ends the write' failure_ends_the_write

skip_ends_nothing() {
	local skipped="loopback,addr=$ADDR,count=1,test=mw,case=type1.inside"

	expect_raw EOPNOTSUPP "$skipped"$'\n'"loopback,addr=$ADDR,count=1,name=after"
	pinged name=after 64 1
	expect_raw ETIMEDOUT "$skipped"$'\n'"server,addr=$ADDR,port=$PORT,wait=50ms"
}
once 'the lines after a skip run' skip_ends_nothing

# Sets TEXT to a comment line followed by $2, $1 bytes in all.
padded() {
	printf -v TEXT '#%*s\n%s' $(($1 - ${#2} - 2)) '' "$2"
}

write_limit() {
	padded 65537 "loopback,addr=$ADDR,count=1"$'\n'
	expect_raw E2BIG "$TEXT"
	records 0
	padded 65536 "loopback,addr=$ADDR,count=1"$'\n'
	expect_raw OK "$TEXT"
	pinged role=client 64 1
}
once 'a write holds 64 KiB and no more' write_limit

# cut_line REST COUNT
cut_line() {
	local fd

	padded 2048 "loopback,addr=$ADDR,count=1"
	exec {fd}>"$COMMANDS"
	"$BIN/write_once" "$TEXT" >&"$fd" || fail 'the first part was refused'
	records 0
	[[ ! $1 ]] || echo "$1" >&"$fd" || fail 'the rest was refused'
	exec {fd}>&-
	pinged role=client 64 "$2"
}
once 'a line cut at a block boundary waits for its rest' cut_line 2 12
once 'a line cut at a block boundary runs at the close' cut_line '' 1

cut_after_a_skip() {
	padded 2048 "loopback,addr=$ADDR,test=mw,case=type1.inside"$'\n'"loopback,addr=$ADDR,count=1"
	expect_raw EOPNOTSUPP "$TEXT"
	read_records
	! pick '*"test":"ping"*' "${RECORDS[@]}" || fail 'half a line has run'
}
once 'a line that is cut after a skip does not run at the close' cut_after_a_skip

plan_through_sed() {
	local i

	for i in {1..6}; do
		printf 'loopback,addr=%s,%900scount=N,name=run%d\n' "$ADDR" '' "$i"
	done >"$TMP/plan"
	sed s/=N/=3/ "$TMP/plan" >"$COMMANDS" || fail 'sed could not write the plan'
	records 6
	for i in {1..6}; do
		pinged "name=run$i" 64 3
	done
}
once 'a long plan survives sed' plan_through_sed

only_comments() {
	expect_raw OK $'# nothing\n\n'
	records 0
}
once 'comments alone do nothing' only_comments

help_lists_the_options() {
	local option

	expect OK help
	records 0
	read_log
	for option in client server loopback addr port src dev tos reads retry rnr_retry \
		ack_timeout test size count duration validate verbose mem_mode server_inv read_inv \
		local_dma_lkey txdepth wait timeout background name stop await clear; do
		[[ " ${LOG[*]} " == *[^a-z_]"$option"[^a-z_]* ]] || fail "help leaves out $option"
	done
	! pick '* @(error|failed)*' "${LOG[@],,}" || fail "alarming: ${PICKED[*]}"
}
once 'help lists the options' help_lists_the_options

run_cases
