# SPDX-License-Identifier: GPL-2.0
# Turn lines of "TOOL PROGRAM REQUESTS COST SWITCHES COST SWITCHES", the counts
# before and after a round, into a table, and compare it with the target.

BEGIN { TARGET = 1 / 4 }

function mean(tool, name) {
	return sum[tool, name] / rounds[tool, name]
}

# Of that mean.
function variance(tool, name,    n, spread) {
	n = rounds[tool, name]
	spread = squares[tool, name] / n - mean(tool, name) ^ 2
	return n > 1 && spread > 0 ? spread / (n - 1) : 0
}

function added(tool, name) {
	return mean(tool, name) - mean("bare", name)
}

function error(tool, name) {
	return sqrt(variance(tool, name) + variance("bare", name))
}

function print_row(tool, name) {
	printf "  %-17s %9.0f %9.3f", tool, mean(tool, name),
	       switches[tool, name] / rounds[tool, name]
	if (tool != "bare")
		printf " %+9.0f %7.0f %7.2f%%", added(tool, name), error(tool, name),
		       100 * added(tool, name) / mean("bare", name)
	print ""
}

# A tool also moves the points at which tasks are preempted, so rounds differ.
function compare(name,    ours, theirs, share, doubt, verdict) {
	ours = added("lockstat", name)
	theirs = added("runqlat", name)
	if (theirs <= 2 * error("runqlat", name)) {
		print "  what runqlat adds is lost in the noise; raise BENCH_ROUNDS"
		return
	}
	share = ours / theirs
	doubt = sqrt(variance("lockstat", name) + share ^ 2 * variance("runqlat", name) + \
		     (1 - share) ^ 2 * variance("bare", name)) / theirs
	verdict = share + doubt <= TARGET ? "met" : share - doubt > TARGET ? "MISSED" : "undecided"
	printf "  lockstat adds %.3f +- %.3f of what runqlat adds%s\n", share, doubt,
	       unit == "instructions" ? " (target 1/4: " verdict ")" : ""
}

function compare_serve(name,    percent, doubt, verdict) {
	percent = 100 * (mean("serve", name) - mean("lockstat", name)) / mean("bare", name)
	doubt = 100 * sqrt(variance("serve", name) + variance("lockstat", name)) / mean("bare", name)
	verdict = percent + doubt <= 1 ? "met" : percent - doubt > 1 ? "MISSED" : "undecided"
	printf "  serve adds %.2f%% +- %.2f beyond the module%s\n", percent, doubt,
	       unit == "instructions" && name == "memcached" ? " (target 1%: " verdict ")" : ""
}

{
	cost = ($6 - $4) / $3
	rounds[$1, $2]++
	sum[$1, $2] += cost
	squares[$1, $2] += cost ^ 2
	switches[$1, $2] += ($7 - $5) / $3
}

END {
	nr_programs = split(programs, names)
	nr_tools = split("bare " tools, tool_names)
	for (p = 1; p <= nr_programs; p++) {
		printf "\n%-16s %12s %9s %9s %7s\n", names[p], unit, "switches", "added", "+-"
		for (t = 1; t <= nr_tools; t++)
			print_row(tool_names[t], names[p])
		if (("lockstat", names[p]) in rounds && ("runqlat", names[p]) in rounds)
			compare(names[p])
		if (("lockstat", names[p]) in rounds && ("serve", names[p]) in rounds)
			compare_serve(names[p])
	}
}
