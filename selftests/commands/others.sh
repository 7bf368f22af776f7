# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cgroups that found no seat are not called neighbours of their own subtree.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

# busy PATH ROW PARENT: one thread waits all the time.
busy() {
	row "$@"
	waits_1ms preempt 10000
}

crowded_child() {
	busy /app/a 3 2
	blame others 9000
	blame self 1000
}

# Make the child's row that of /app's former children.
retire_child() {
	sed -i 's,^cgroup path=/app/a .*,retired row=2,' w
}

# Nothing else under /app has run.
child_alone() {
	{
		row /app 2 1
		crowded_child
		row /app/idle 4 2
		row /b 5 1
		ran
	} | window w
}

held() {
	lockstat diagnose --input w --json --cgroup "$1" |
		jq -c '[.findings[] | .verdict, (.mean_threads * 100 | round)]'
}

test_are_neighbours_of_a_single_cgroup() {
	child_alone
	held /app/a | prints '["neighbour-bound",90]'
	held /app | prints '["neighbour-bound",90]'
}

test_are_split_by_the_count_of_each_rows_culprits() {
	{
		row /app 2 1
		busy /app/a 3 2
		blame others 8000
		blame /app2 1700
		blame /app/b 100
		blame /app/c 100
		blame /app 100
		busy /app/b 4 2
		blame others 9900
		blame /app2 100
	} | window w
	held /app | prints '["neighbour-bound",137,"cpu-bound",63]'
}

test_without_a_clue_are_unexplained() {
	{
		row /app 2 1
		ran
		crowded_child
	} | window w
	held /app | prints '["cpu-bound",100]'

	{
		row /app 2 1
		crowded_child
	} | window w
	retire_child
	held /app | prints '["cpu-bound",100]'
}

test_of_the_root_are_its_own() {
	{
		busy /app 2 1
		blame others 10000
	} | window w
	held / | prints '["cpu-bound",100]'
}

test_of_a_merged_group_may_be_its_members() {
	{
		row /app 2 1
		busy /app/a 3 2
		blame others 9000
		blame /app/b 990
		blame / 10
		row /app/b 4 2
	} | window host
	lockstat merge host --group /app >w
	held /app | prints '["cpu-bound",99]'
}

# are_called WORDS [OPTION]...
are_called() {
	local command

	for command in report blame; do
		lockstat "$command" --input w "${@:2}" |
			grep -oE 'other neighbours|unnamed cgroups[a-z, ]*[a-z]|unnamed cgroups' |
			prints "$1"
	done
}

test_are_not_called_neighbours_of_a_subtree() {
	child_alone
	are_called 'other neighbours' --depth 1

	{
		row /app 2 1
		crowded_child
		row /app/b 4 2
		ran
	} | window w
	are_called 'other neighbours'
	are_called 'unnamed cgroups, inside or outside' --depth 1
	are_called 'unnamed cgroups' --depth 0
	retire_child
	are_called 'unnamed cgroups, inside or outside'
}
