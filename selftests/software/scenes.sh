# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Starting each program in the cgroup /app, as its package would, and its load
# outside. A scene returns once it is warm, and leaves its account in $ACCOUNT.

APP=/sys/fs/cgroup/app
LOAD=/sys/fs/cgroup/load
ACCOUNT=/tmp/account
BIN=/tmp/software
export PGUSER=postgres PGDATABASE=postgres

# within CGROUP COMMAND...
within() (
	echo "$BASHPID" >"$1/cgroup.procs"
	exec "${@:2}"
)

eventually() {
	local try

	for ((try = 0; try < 3000; try++)); do
		! "$@" >/dev/null 2>&1 || return 0
		sleep 0.2
	done
	"$@"
}

is_empty() {
	grep -q 'populated 0' "$1/cgroup.events"
}

# Ends whatever the last test started.
clear_stage() {
	local cgroup

	for cgroup in "$LOAD" "$APP"; do
		[[ -d $cgroup ]] || continue
		until is_empty "$cgroup"; do
			xargs -r kill -KILL <"$cgroup/cgroup.procs" 2>/dev/null || true
			sleep 0.1
		done
		rmdir "$cgroup"
	done
	mkdir "$APP" "$LOAD"
	rm -rf "$ACCOUNT" /etc/lockstat /tmp/profile
}

# program COMMAND...: one of ours, which prints its own account.
program() {
	within "$APP" "$@" >"$ACCOUNT" 2>&1 &
	eventually test -s "$ACCOUNT"
	sleep 2
}

jvm() {
	program java -cp "$BIN" Service "$1"
	sleep 10
}

# load COMMAND...
load() {
	within "$LOAD" "$@" >/tmp/load.log 2>&1 &
}

postgresql() {
	sed -i '/^local/s/peer$/trust/' /etc/postgresql/*/main/pg_hba.conf
	within "$APP" pg_ctlcluster --skip-systemctl-redirect \
		"$(ls /etc/postgresql)" main start >/dev/null 2>&1
	eventually psql -c 'drop table if exists t; create table t (n int);
		insert into t values (0)'
}

# pgbench_runs CLIENTS EVENT-PATTERN SCRIPT-LINE...: the account is of the backends
# that pg_stat_activity shows in such a wait.
pgbench_runs() {
	printf '%s\n' "${@:3}" >/tmp/script.sql
	load pgbench -n -c "$1" -T 3600 -f /tmp/script.sql
	{
		within "$LOAD" psql -qAt -F ' ' <<<"
			select extract(epoch from clock_timestamp()), count(*)
			from pg_stat_activity where wait_event_type || wait_event ~ '$2'
			\\watch 0.037" |
			mawk -W interactive 'NF { if (last) sum += $2 * ($1 - last)
				printf "%f %f\n", last = $1, sum }'
	} >"$ACCOUNT" 2>/dev/null &
	eventually test -s "$ACCOUNT"
	sleep 5
}

mariadb_server() {
	install -d -o mysql /run/mysqld
	within "$APP" mariadbd --user=mysql >/tmp/mariadb.log 2>&1 &
	eventually mariadb -e 'create or replace database shop;
		create table shop.t (id int primary key, n int);
		insert into shop.t values (1, 0)'
}

# mariadb_clients COUNT: each holds one row for 100 ms. The account is InnoDB's.
mariadb_clients() {
	local i

	for ((i = 0; i < $1; i++)); do
		load bash -c 'yes "begin; update t set n = n + 1; do sleep(0.1); commit;" |
			mariadb shop'
	done
	mariadb_account >"$ACCOUNT" 2>/dev/null &
	eventually test -s "$ACCOUNT"
	sleep 5
}

mariadb_account() {
	while sleep 0.1; do
		echo "select unix_timestamp(now(6)), variable_value / 1000 from
			information_schema.global_status
			where variable_name = 'innodb_row_lock_time';"
	done | within "$LOAD" mariadb -N --unbuffered
}

# browse URL: paced, since a CPU that never rests is slow to emulate.
browse() {
	echo 'function delay() return 10 end' >/tmp/pace.lua
	load wrk -t 1 -c 4 -d 1h -s /tmp/pace.lua "$1"
	sleep 2
}

listens() {
	: <>"/dev/tcp/127.0.0.1/$1"
}

# server PORT COMMAND...
server() {
	within "$APP" "${@:2}" >/tmp/server.log 2>&1 &
	eventually listens "$1"
	sleep 2
}
