# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reports on long chains of cgroups are right, and do not grow quadratically.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

export ASAN_OPTIONS=hard_rss_limit_mb=512:quarantine_size_mb=16

tenant() {
	awk -f "$HERE/lib/tenant" "$@"
}

test_chains_take_little_memory() {
	tenant -v cgroups=4000 -v chain=1000 >f
	lockstat --tree --input f | awk '$1 == "/tenant" { print $3, $4 }' | prints '4000 12.0ms'
	{
		lockstat --tree --top 0 --input f
		lockstat --tree --json --input f
		lockstat --depth 2 --input f
		lockstat blame --input f
		lockstat diagnose --input f
		lockstat export --input f
		lockstat merge f >merged
		lockstat diff f merged
	} >/dev/null
}

blame_at_depth() {
	lockstat --tree --json --cgroup /tenant/0 --input f |
		jq -c --argjson depth "$1" '.cgroups[$depth].blame |
			[.self_ns, .unlisted_ns, (.neighbours | length, (map(.ns) | add))]'
}

# Row N of a chain of 100 has waited 1 us for each of rows N and N + 1 of the
# next. So the subtree from row 50 has 49 culprits of 2 us, and two of 1 us.
test_rows_list_their_largest_culprits_and_sum_the_others() {
	tenant -v cgroups=300 -v chain=100 >f
	blame_at_depth 16 | prints '[0,0,85,168000]'
	blame_at_depth 50 | prints '[0,68000,16,32000]'
	blame_at_depth 99 | prints '[0,0,2,2000]'

	# 2 us of 100: the share is of all blame, listed or not.
	sed 's/idle ns=1000/idle ns=0/' f | lockstat --tree --top 51 --cgroup /tenant/0 --input - |
		grep -o 'blame: [0-9.]*%' | tail -1 | prints 'blame: 2.0%'
}

test_sums_tell_descendants_from_names_that_start_alike() {
	{
		echo metric name=blame available=1
		row / 1 0
		row /a 2 1
		row /a/b 3 2
		wakeups 1 63
		cat <<-END
			blame culprit=/a seat=1 ns=1
			blame culprit=/a-b seat=2 ns=2
			blame culprit=/a/gone seat=3 ns=4
			blame culprit=/a0 seat=4 ns=8
			blame culprit=/ seat=5 ns=16
			blame culprit=/a0 seat=6 ns=32
		END
	} | totals i 9 >f
	lockstat --tree --json --input f |
		jq -c '.cgroups[].blame | [.self_ns, (.neighbours[] | .path, .ns)]' |
		prints '[63]' '[5,"/a0",40,"/",16,"/a-b",2]' \
			'[0,"/a0",40,"/",16,"/a/gone",4,"/a-b",2,"/a",1]'
}

test_rows_name_their_nearest_limits_and_count_the_others() {
	tenant -v cgroups=40 -v chain=40 -v limits=1 >f
	lockstat throttle --json --input f | jq -c '[(.limits | length),
		(.cgroups[-1] | .held_by[0] == .path, (.held_by | length), .held_by_left_out)]' |
		prints '[40,true,16,24]'
	lockstat throttle --top 0 --input f | grep -o 'and by .* more' | tail -1 |
		prints 'and by 24 more'
}
