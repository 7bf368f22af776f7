# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2153 # KERNEL is from kernels.sh
# The virtual machine. It boots once for each kernel and profile; the booted
# machine is kept in the cache, and every run resumes a copy of it.

QEMU=$RIG/emulator

fill_initramfs() {
	local kernel=$2 tree=$1/tree count=100 file module

	mkdir -p "$tree"/{bin,dev,proc,sys,modules}
	cp "$kernel/bin/busybox" "$tree/bin"
	install "$RIG/initramfs-init" "$tree/init"
	# The numbers keep the order in which the modules must be loaded.
	enter "$kernel" modprobe -S "$(kernel_release "$kernel")" -a \
		--show-depends "${@:4}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r file; do
			module=$((count++))-${file##*/}
			enter "$kernel" xz -dcf "$file" >"$tree/modules/${module%.xz}"
		done
	enter "$kernel" env -C "$tree" sh -c 'find . | cpio -o -H newc -R 0:0 --quiet' \
		>"$1/initramfs"
	rm -r "$tree"
}

initramfs() {
	cached "initramfs-$KERNEL" fill_initramfs "$1" \
		"$(sha256sum <"$RIG/initramfs-init")" "${BOOT_MODULES[@]}"
}

# [DISK=folder] describe_machine PROFILE [KERNEL-ROOT]: set MACHINE to the options that
# booting and resuming have in common. There is no network device.
#
#   icount     1 CPU, whose clock counts instructions at 4 ns each and skips idle time
#   icount0    the same at 1 ns, for counting instructions
#   icount0x2  2 CPUs that take turns on that clock, for counting a migration's
#   icount0x4  4 such CPUs; with busyidle loaded, each has a quarter of the speed
#   wide       64 possible CPUs, for what the module keeps for each
#   smp        4 CPUs in parallel on the host's clock, for races
#   metal      smp with the hypervisor hidden, so that spinlocks are traced
#   rough      smp with full preemption and no usable TSC
#   unstable   icount0 with no usable TSC
describe_machine() {
	local kernel initramfs disk settle=0 shift=2 board=pc cpu=max,la57=off
	local options='console=ttyS0 loglevel=5 panic=-1 oops=panic tsc=reliable'

	# The checkers make a switch so long that it would show in the timings.
	[[ $KERNEL != debug ]] || shift=0
	case $1 in
	icount) MACHINE=(-accel tcg -icount "shift=$shift,sleep=off") settle=10 ;;
	icount0) MACHINE=(-accel tcg -icount 'shift=0,sleep=off') settle=10 ;;
	icount0x2)
		MACHINE=(-accel tcg -icount 'shift=0,sleep=off' -smp 2) settle=10
		# Whether an idle CPU stops its tick, or looks for work, depends on
		# its past, and counts would not repeat.
		options+=' nohz=off isolcpus=1'
		;;
	icount0x4)
		# A CPU's turn is its share of the time left until the next timer, so
		# the first after a timer gets most. 28 CPUs that never start make the
		# turns short and nearly even. The filter, on a hub that leads nowhere,
		# is a timer that fires every millisecond.
		MACHINE=(-accel tcg -icount 'shift=0,sleep=off' -smp 32
			-netdev 'hubport,id=hub,hubid=0'
			-object 'filter-buffer,id=turns,netdev=hub,interval=1000') settle=10
		options+=' nr_cpus=4'
		;;
	wide) MACHINE=(-accel 'tcg,thread=multi' -smp 64) options+=' maxcpus=1' ;;
	smp) MACHINE=(-accel 'tcg,thread=multi' -smp 4) ;;
	metal) MACHINE=(-accel 'tcg,thread=multi' -smp 4) cpu+=,-hypervisor ;;
	rough)
		MACHINE=(-accel 'tcg,thread=multi' -smp 4)
		options="${options/tsc=reliable/tsc=unstable} preempt=full"
		;;
	unstable)
		MACHINE=(-accel tcg -icount 'shift=0,sleep=off') settle=10
		options=${options/tsc=reliable/tsc=unstable}
		;;
	*) die "no profile is named '$1'; PROFILE can be icount, icount0, icount0x2, icount0x4, wide, smp, metal, rough or unstable" ;;
	esac

	if [[ $KERNEL == arm64 ]]; then
		# This CPU runs 32-bit programs, and has no pointer authentication,
		# which is slow to emulate.
		board=virt cpu=cortex-a72 options=${options/ttyS0/ttyAMA0}
		disk=$(arm64_disk)
	else
		disk=${DISK:-$(guest_image)}
	fi
	# pc computes its interrupt routing in AML, which takes minutes under KASAN.
	[[ $KERNEL != debug ]] || board=q35
	kernel=${2:-$(kernel_root)}
	initramfs=$(initramfs "$kernel")
	MACHINE+=(
		-nodefaults -no-user-config -display none -no-reboot
		-machine "$board" -cpu "$cpu" -m 2G
		-kernel "$(kernel_image "$kernel")"
		-initrd "$initramfs/initramfs"
		-append "$options no_timer_check cryptomgr.notests rig_settle=$settle"
		-drive "if=none,id=disk,format=raw,readonly=on,file=$disk/root.img"
		-device 'virtio-blk-pci,drive=disk'
		-device virtio-serial-pci
		-device 'virtconsole,nr=0,chardev=terminal'
		-device 'virtserialport,nr=1,chardev=output'
		-device 'virtio-9p-pci,fsdev=src,mount_tag=src'
		-device 'virtio-9p-pci,fsdev=results,mount_tag=results'
		-device 'virtio-9p-pci,fsdev=job,mount_tag=job'
	)
}

# attach JOB RESULTS: set HOST_SIDE to the options that differ from run to run.
attach() {
	local share=local,security_model=none,multidevs=remap

	HOST_SIDE=(
		-serial "file:$1/console.log"
		-fsdev "$share,id=src,readonly=on,path=${TOP//,/,,}"
		-fsdev "$share,id=results,path=${2//,/,,}"
		-fsdev "$share,id=job,path=${1//,/,,}"
	)
}

# idle_until COMMAND...: send the monitor blank lines, to notice if QEMU is gone.
idle_until() {
	until "$@"; do
		sleep 0.1
		echo || return
	done
}

# Speak to QEMU's monitor: once the guest has booted, save it.
save_when_booted() {
	idle_until grep -qs '^rig: booted' "$1/console.log" || return 0
	echo 'migrate_set_parameter max-bandwidth 100G'
	echo 'migrate "exec:cat >state.tmp && mv state.tmp state"'
	# QEMU does not always wait for that command when it quits.
	idle_until test -e "$1/state" || return 0
	while echo quit; do
		sleep 0.1
	done
}

fill_booted_machine() {
	say BOOT "Linux $KERNEL (once for each profile)"
	attach "$1" "$1"
	{ save_when_booted "$1" 2>/dev/null || true; } |
		env -C "$1" timeout 600 "$QEMU" "${@:3}" "${HOST_SIDE[@]}" \
			-chardev file,id=terminal,path=/dev/null \
			-chardev file,id=output,path=/dev/null \
			-monitor stdio >/dev/null || true
	[[ -s $1/state ]] && return
	cat "$1/console.log"
	die "the guest did not boot"
}

# booted_machine PROFILE, after describe_machine.
#
# The CPUs take turns while it boots. Probing PCI changes the memory map, and a
# CPU that runs meanwhile can use a stale index into it: QEMU then aborts, or
# sends a write for the APIC elsewhere, and that CPU's timer never fires again.
booted_machine() {
	cached "booted-$KERNEL-$1" fill_booted_machine \
		"$("$QEMU" --version)" "${MACHINE[@]/thread=multi/thread=single}"
}
