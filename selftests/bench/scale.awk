# SPDX-License-Identifier: GPL-2.0
# Turn lines of "FIGURE CGROUPS VALUE" into a table, and compare it with the
# budgets. The figures of the guest with 64 possible CPUs start with "wide-".

function verdict(met) {
	return met ? "met" : "MISSED"
}

# A row's last columns say by what factor it grows from one size to the next.
function row(figure, title, divisor,    s, growth, linear) {
	printf "%-34s", title
	for (s = 1; s <= nr_sizes; s++)
		printf "%9.1f", value[figure, size[s]] / divisor
	linear = 1
	for (s = 2; s <= nr_sizes; s++) {
		growth = value[figure, size[s]] / value[figure, size[s - 1]]
		linear = linear && growth <= size[s] / size[s - 1]
		printf "%7s", sprintf("x%.2f", growth)
	}
	# The host's times are too noisy to judge by.
	print linear || figure == "host-export" ? "" : "  faster than the cgroups"
}

function budget(what, figure, unit, limit) {
	printf "%-41s %6.1f %-3s (budget %d: %s)\n", what, figure, unit, limit,
	       verdict(figure <= limit)
}

function for_each_cgroup(figure) {
	return (value[figure, most] - value[figure, least]) / (most - least)
}

{ value[$1, $2] = $3 }

END {
	nr_sizes = split(sizes, size)
	least = size[1]
	most = size[nr_sizes]
	more_cpus = value["wide-cpus", least] - value["cpus", least]
	if (more_cpus != 63) {
		print "bench: the wide guest does not have 64 possible CPUs" >"/dev/stderr"
		exit 2
	}

	printf "\n%-34s", "active cgroups"
	for (s = 1; s <= nr_sizes; s++)
		printf "%9d", size[s]
	print ""
	row("memory", "the module's memory, MiB", 1024)
	row("empty-memory", "before a thread ran in them, MiB", 1024)
	row("snapshot-bytes", "a snapshot, KiB", 1024)
	row("snapshot", "a snapshot, million instructions", 1000)
	row("report", "a report, million instructions", 1000)
	row("report-memory", "a report, MiB", 1024)
	row("export", "an export, million instructions", 1000)
	row("export-memory", "an export, MiB", 1024)
	row("host-export", "a saved node's export, host ms", 1000)
	row("host-export-memory", "a saved node's export, host MiB", 1024)

	print ""
	budget("the module's memory for each cgroup", for_each_cgroup("memory"), "KiB", 40)
	budget("the module's memory for each empty cgroup", for_each_cgroup("empty-memory"),
	       "KiB", 1)
	budget("the module's memory for each possible CPU",
	       (value["wide-empty-memory", least] - value["empty-memory", least]) / more_cpus,
	       "KiB", 320)
	budget("an export of 1,000 containers on the host", value["host-export", 1000] / 1000,
	       "ms", 100)
	budget("an export of 1,000 containers on the host",
	       value["host-export-memory", 1000] / 1024, "MiB", 32)
}
