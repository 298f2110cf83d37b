# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Start QEMU, watch it, and end it. One guest's files share a directory:
#
#   console      the kernel's console, warnings and worse
#   output       what the command prints
#   control.out  from the guest: "started", then "exit STATUS TAINT"
#   control.in   to the guest: any line asks where its tasks are stuck
#   qemu.log     QEMU's own complaints
#   hung         exists if a time limit ended the guest

QEMU_BOOT_LIMIT=180
QEMU_TRIAL_LIMIT=8
qemu_pid=''

# Sets QEMU to the command for a bare machine. $1 is kvm or tcg.
qemu_machine() {
	# However this script dies, its guest goes with it.
	QEMU=(setpriv --pdeathsig KILL qemu-system-x86_64 -accel "$1" -nodefaults
		-no-user-config -display none -no-reboot -nic none -kernel "$KERNEL_IMAGE")
	# On the default machine, ACPI takes a second to route each device's interrupt.
	QEMU+=(-machine 'q35,sata=off,smbus=off,usb=off')
	if [[ $1 == kvm ]]; then
		QEMU+=(-cpu host)
	else
		QEMU+=(-cpu 'qemu64,+rdrand')
	fi
}

# A /dev/kvm that opens may still be unable to run a kernel, as in some nested VMs.
qemu_try_kvm() {
	[[ ! -s $1 ]] || return 0
	qemu_machine kvm
	timeout --foreground -s KILL "$QEMU_TRIAL_LIMIT" "${QEMU[@]}" -smp 2 -m 512 \
		-initrd "$INITRAMFS_BASE" -serial "file:$WORK/trial" \
		-append 'console=ttyS0 quiet panic=-1 rdinit=/bin/busybox -- echo kvm-works' \
		</dev/null &>/dev/null || true
	if grep -qs '^kvm-works' "$WORK/trial"; then echo kvm; else echo tcg; fi >"$1"
}

qemu_choose_accel() {
	local answer

	if [[ $opt_counted || ! -r /dev/kvm || ! -w /dev/kvm ]]; then
		QEMU_ACCEL=tcg
	elif [[ ${KRPING_ACCEL-} ]]; then
		QEMU_ACCEL=$KRPING_ACCEL
	else
		answer=$CACHE/accel-$(uname -r)
		locked "$CACHE/accel.lock" qemu_try_kvm "$answer"
		QEMU_ACCEL=$(<"$answer")
	fi
}

qemu_kernel_args() {
	# The serial port is slow, so it gets warnings and worse; dmesg has the rest.
	local args='console=ttyS0 loglevel=5 printk.time=1 printk.devkmsg=on log_buf_len=4M'

	args+=' oops=panic panic=-1 sysctl.kernel.hung_task_timeout_secs=60'
	# On a busy host the kernel's checks of its clocks fail for no good reason,
	# and it would panic or fall back on a clock that is slow to read.
	args+=' no_timer_check tsc=reliable cryptomgr.notests'
	# QEMU translates code anew for each address that it runs at.
	args+=' norandmaps'
	[[ $opt_counted || $KERNEL_NAME == debug* || $opt_append =~ sl[au]b_debug ]] ||
		args+=' slub_debug=FZP'
	echo "$args$opt_append"
}

qemu_add_nodes() {
	local cpus=$((opt_cpus / opt_nodes)) node

	for ((node = 0; node < opt_nodes; node++)); do
		QEMU+=(-object "memory-backend-ram,id=ram$node,size=$((opt_memory / opt_nodes))M"
			-numa "node,memdev=ram$node,cpus=$((node * cpus))-$((node * cpus + cpus - 1))")
	done
	QEMU+=(-smp "sockets=$opt_nodes")
}

# qemu_start DIR
qemu_start() {
	local dir=${1//,/,,}

	mkfifo "$1/control.in"
	touch "$1"/{console,output,control.out}
	qemu_machine "$QEMU_ACCEL"
	QEMU+=(-smp "$opt_cpus" -m "$opt_memory" -initrd "$1/initramfs"
		-append "$(qemu_kernel_args)"
		-chardev "file,id=console,path=$dir/console" -serial chardev:console
		-fsdev 'local,id=host,path=/,security_model=none,readonly=on,multidevs=remap'
		-device 'virtio-9p-pci,fsdev=host,mount_tag=host'
		-device 'virtio-serial-pci,max_ports=4'
		-chardev "pipe,id=control,path=$dir/control"
		-device 'virtserialport,chardev=control,nr=1')
	((opt_nodes == 1)) || qemu_add_nodes
	[[ ! $opt_counted ]] || QEMU+=(-icount 'shift=0,sleep=off')
	[[ ! $opt_input ]] || QEMU+=(-chardev "pipe,id=input,path=${opt_input//,/,,}"
		-device 'virtserialport,chardev=input,nr=3')
	QEMU+=("${LINK_QEMU[@]}")
	if ((${#opt_command[@]})); then
		"${QEMU[@]}" -chardev "file,id=output,path=$dir/output" \
			-device virtserialport,chardev=output,nr=2 </dev/null &>"$1/qemu.log" &
	else
		"${QEMU[@]}" -chardev stdio,id=shell,signal=off \
			-device virtconsole,chardev=shell,nr=0 <&0 2>"$1/qemu.log" &
	fi
	qemu_pid=$!
}

# qemu_wait SECONDS [FILE]: succeeds once QEMU has ended, or FILE has content.
qemu_wait() {
	local deadline=$((SECONDS + $1))

	while kill -0 "$qemu_pid" 2>/dev/null && [[ ! -s ${2-} ]]; do
		((SECONDS <= deadline)) || return 1
		sleep 0.1
	done
}

qemu_kill() {
	[[ $qemu_pid ]] || return 0
	# Asked politely, QEMU puts the terminal back as it was.
	kill "$qemu_pid" 2>/dev/null || true
	qemu_wait 5 || kill -KILL "$qemu_pid"
	wait "$qemu_pid" 2>/dev/null || true
	qemu_pid=''
}

# qemu_run DIR: the whole life of one guest.
qemu_run() {
	local relay

	qemu_start "$1"
	# Through a file, so that a slow reader neither stalls the guest nor loses its last words.
	tail -c +1 -f -s 0.05 --pid="$qemu_pid" "$1/output" &
	relay=$!

	if ! qemu_wait "$QEMU_BOOT_LIMIT" "$1/control.out"; then
		echo "the guest did not boot within $QEMU_BOOT_LIMIT s" >"$1/hung"
	elif [[ ! $opt_timeout ]]; then
		wait "$qemu_pid" || true
	elif ! qemu_wait "$opt_timeout"; then
		echo "the command did not end within $opt_timeout s" >"$1/hung"
		echo dump 1<>"$1/control.in"
		qemu_wait 10 || true
	fi
	qemu_kill
	wait "$relay" || true
}
