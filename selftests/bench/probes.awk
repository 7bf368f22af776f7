# SPDX-License-Identifier: GPL-2.0
# Make a table of what the plugin counted, with a column for each case.

function row(label, key, format,    c) {
	printf "%-34s", label
	for (c = 1; c <= nr_cases; c++)
		printf " %" widths[c] format, count[c, key] / (key in longest ? 1 : wakeups[c])
	print ""
}

$1 == "case" {
	names[++nr_cases] = $2
	widths[nr_cases] = length($2) > 7 ? length($2) : 7
}

$1 == "probe" && $2 == "on_sched_waking" { wakeups[nr_cases] = $3 }
$1 == "probe" && $2 == "on_sched_switch" { switches[nr_cases] = $3 }
$1 == "probe" && $3 { longest["longest " $2] = count[nr_cases, "longest " $2] = $4 }
$1 == "total" { count[nr_cases, $2] = $3 }

$1 == "insn" {
	if (!($2 in listed))
		functions[listed[$2] = ++nr_functions] = $2
	count[nr_cases, "in " $2] += $5
	if (count[nr_cases, "in " $2] >= wakeups[nr_cases])
		matters[$2] = 1
}

END {
	printf "%-34s", ""
	for (c = 1; c <= nr_cases; c++)
		printf " %" widths[c] "s", names[c]
	print ""
	row("instructions", "instructions", ".0f")
	for (f = 1; f <= nr_functions; f++)
		if (functions[f] in matters)
			row("  " functions[f], "in " functions[f], ".0f")
	row("lines of code", "code", ".1f")
	row("lines of data", "data", ".1f")
	row("  that only the probes use", "own", ".1f")
	row("  written", "written", ".1f")
	row("  taken from another CPU to write", "taken", ".2f")
	row("atomic instructions", "atomics", ".2f")
	for (key in longest)
		row(key, key, ".0f")

	for (c = 1; c <= nr_cases; c++) {
		if (names[c] != "queue")
			continue
		atomics = count[c, "atomics"] / switches[c]
		printf "\nqueue    %.3f atomic instructions a switch (target 1: %s)\n",
		       atomics, atomics <= 1 ? "met" : "MISSED"
	}
}
