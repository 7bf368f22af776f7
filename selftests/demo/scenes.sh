# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Real programs in the cgroups that systemd would give them. Run only in the guest.

UNITS=/sys/fs/cgroup/system.slice
export PGUSER=postgres PGDATABASE=postgres

prepare_units() {
	mkdir "$UNITS"
	echo +cpu +memory +io | tee "$UNITS"/{../,}cgroup.subtree_control >/dev/null
}

# within UNIT COMMAND...
within() (
	mkdir -p "$UNITS/$1.service"
	echo "$BASHPID" >"$UNITS/$1.service/cgroup.procs"
	exec "${@:2}"
)

# start UNIT COMMAND...
start() {
	mkdir -p "$UNITS/$1.service"
	within "$@" >"/tmp/$1.log" 2>&1 &
	disown
}

# stop UNIT...
stop() {
	local unit

	for unit; do
		echo 1 >"$UNITS/$unit.service/cgroup.kill"
		while grep -q 'populated 1' "$UNITS/$unit.service/cgroup.events"; do
			sleep 0.1
		done
	done
}

# It needs a tenth of a CPU, in bursts of 40 ms, and may have a fifth.
api_under_a_quota() {
	start api stress-ng --cpu 1 --cpu-method loop --cpu-load 10 --cpu-load-slice 40
	sleep 2
	echo '20000 100000' >"$UNITS/api.service/cpu.max"
}

web_beside_a_backup() {
	start web sysbench cpu --threads=1 --time=0 run
	start backup sysbench cpu --threads=2 --time=0 run
	echo 400 >"$UNITS/backup.service/cpu.weight"
	sleep 1
}

# Eight clients update one row, and each keeps it locked for 50 ms.
postgresql_with_a_hot_row() {
	sed -i '/^local/s/peer$/trust/' /etc/postgresql/*/main/pg_hba.conf
	within postgresql pg_ctlcluster --skip-systemctl-redirect \
		"$(ls /etc/postgresql)" main start >/tmp/postgresql.log 2>&1
	psql -qc 'create table stock (n int); insert into stock values (0)'
	printf '%s\n' 'begin;' 'update stock set n = n + 1;' '\sleep 50 ms' 'commit;' >/tmp/order.sql
	start clients pgbench -n -c 8 -T 3600 -f /tmp/order.sql
	sleep 2
}
