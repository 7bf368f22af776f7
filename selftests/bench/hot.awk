# SPDX-License-Identifier: GPL-2.0
# Turn the figures that "hot" leaves into a table, and compare it with the targets.
#
#   machine RELEASE UNIT
#   cost TOOL CASE COST
#   unknown CASE SHARE-OF-BLAME

function added(tool, name,    difference) {
	difference = cost[tool, name] - cost["bare", name]
	return difference > -0.5 && difference < 0.5 ? 0 : difference
}

# The targets are set in instructions, so times get no verdict.
function verdict(met, target) {
	if (unit != "instructions")
		return ""
	return " (target " target ": " (met ? "met" : "MISSED") ")"
}

function compare_tool(tool, name, rival, target,    ratio) {
	if (!((tool, name) in cost) || !((rival, name) in cost) || added(rival, name) <= 0)
		return
	ratio = added(tool, name) / added(rival, name)
	printf "%-8s %s adds %.3f of what %s adds%s\n", name, tool, ratio, rival,
	       verdict(ratio <= target, sprintf("%.2f", target))
}

function compare(name, rival, target) {
	compare_tool("lockstat", name, rival, target)
}

function compare_stacks(tool, target) {
	compare_tool(tool, "switch", "offcputime", target)
	compare_tool(tool, "futex", "offcputime", target)
}

$1 == "machine" { release = $2; unit = $3 }
$1 == "unknown" { unknown[$2] = $3 }

$1 == "cost" {
	if (!($2 in measured))
		tool_names[measured[$2] = ++nr_tools] = $2
	if (!($3 in shown))
		case_names[shown[$3] = ++nr_cases] = $3
	cost[$2, $3] = $4
}

END {
	printf "\nLinux %s, %s per operation\n\n%-18s", release, unit, ""
	for (c = 1; c <= nr_cases; c++)
		printf "%9s", case_names[c]
	print ""
	for (t = 1; t <= nr_tools; t++) {
		printf "%-18s", tool_names[t]
		for (c = 1; c <= nr_cases; c++)
			if (t == 1)
				printf "%9.0f", cost["bare", case_names[c]]
			else
				printf "%+9.0f", added(tool_names[t], case_names[c])
		print ""
	}

	print ""
	compare_stacks("record", 0.40)
	compare_stacks("record-min", 0.08)
	compare_stacks("serve", 0.08)
	if (!("lockstat" in measured))
		exit
	if ("syscall" in shown)
		printf "%-8s lockstat adds %.0f%s\n", "syscall",
		       added("lockstat", "syscall"),
		       verdict(added("lockstat", "syscall") <= 0, 0)
	compare("switch", "runqlat", 0.15)
	compare("cross", "runqlat", 0.16)
	compare("futex", "runqlat+futexctn", 0.07)
	compare("crowd", "runqlat", 0.30)
	compare("shuffled", "runqlat", 0.30)
	compare("queue", "runqlat", 0.40)
	compare("quota", "runqlat", 0.40)
	compare("migrate", "runqlat", 0.40)
	if ("queue" in shown)
		printf "%-8s %.1f%% of the blame is unknown\n", "queue",
		       100 * unknown["queue"]
}
