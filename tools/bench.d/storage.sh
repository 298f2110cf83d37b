# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# test=io against what it imitates: fio on nvme-rdma, and nvmet with a null device behind it.

NVMET=/sys/kernel/config/nvmet

# Sets NVME to the host's block device.
storage_up() {
	local subsystem=$NVMET/subsystems/bench port=$NVMET/ports/1 module deadline

	for module in configfs null_blk nvmet-rdma nvme-rdma; do
		modprobe "$module" || return
	done
	[[ -d $NVMET ]] || mount -t configfs none /sys/kernel/config || return
	mkdir -p "$subsystem/namespaces/1" "$port" &&
		echo 0 >"$subsystem/namespaces/1/enable" &&
		echo 1 >"$subsystem/attr_allow_any_host" &&
		echo -n /dev/nullb0 >"$subsystem/namespaces/1/device_path" &&
		echo 1 >"$subsystem/namespaces/1/enable" &&
		echo rdma >"$port/addr_trtype" && echo ipv4 >"$port/addr_adrfam" &&
		echo "$ADDR" >"$port/addr_traddr" && echo 4420 >"$port/addr_trsvcid" &&
		ln -s "$subsystem" "$port/subsystems/" &&
		echo "transport=rdma,traddr=$ADDR,trsvcid=4420,nqn=bench,nr_io_queues=1" \
			>/dev/nvme-fabrics || return
	deadline=$((SECONDS + RUN_LIMIT))
	until NVME=$(compgen -G '/dev/nvme*n1'); do
		((SECONDS < deadline)) || return
		nap 0.1
	done
}

storage_down() {
	local file

	for file in /sys/class/nvme/*/delete_controller; do
		[[ ! -e $file ]] || echo 1 >"$file"
	done
	rm -f "$NVMET/ports/1/subsystems/bench"
}

# measure_fio SIZE COUNT
measure_fio() {
	limited fio --name=bench --filename="$NVME" --direct=1 --ioengine=io_uring --rw=randrw \
		--rwmixread=50 --bs="$1" --iodepth=32 --io_size=$(($1 * $2)) --norandommap \
		--output-format=json --output="$TMP/fio" || return
	FIGURE=$(jq '.jobs[0] | .read.iops + .write.iops' "$TMP/fio")
	is_positive
}

compare_storage() {
	local runs=${RUNS:-3} ratios=() NVME

	if storage_up; then
		compare_heading
		cell io 4096 4000 msg/s 1.50 'fio on nvme-rdma'
	else
		echo '  NVMe over RDMA could not be set up'
	fi
	storage_down
}
part storage counted compare_storage 'fio on nvme-rdma and nvmet, on one CPU in counted time'
part storage-two-cpus ordinary compare_storage 'fio on nvme-rdma and nvmet, with two CPUs'
