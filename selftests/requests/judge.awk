# SPDX-License-Identifier: GPL-2.0
# Turns the lines of 'experiment' into a table, and fails if
# a target is missed. A trial is two lines: its own fix, then the best rival.
#
#   result SCENARIO SEED FIX EXPECTED CANDIDATE RANK VERDICT P99 MODEL PREDICTED REALISED

function abs(x)
{
	return x < 0 ? -x : x
}

function median(values, nr,    i, j, value)
{
	for (i = 2; i <= nr; i++) {
		value = values[i]
		for (j = i; j > 1 && values[j - 1] > value; j--)
			values[j] = values[j - 1]
		values[j] = value
	}
	return (values[int((nr + 1) / 2)] + values[int(nr / 2) + 1]) / 2
}

BEGIN {
	MS = 1e6
	print "| scenario | seed | p99 | model's | rank, verdict | gain predicted | realised | error | best rival | predicted | realised |"
	print "|---|--:|--:|--:|---|--:|--:|--:|---|--:|--:|"
}

$1 == "refused" {
	print
	trials++
}

$1 == "result" && $6 == $4 {
	trials++
	rank = $7
	realised = $12
	error = realised ? 100 * ($11 - realised) / abs(realised) : 100
	errors[++nr] = abs(error)
	if ($2 == "hidden") {
		hidden++
		flat += $8 == "flat"
	} else {
		real_errors[++nr_real] = abs(error)
	}
	printf "| %s | %d | %.1f | %.1f | %d, %s | %.1f | %.1f | %+.1f%% ",
	       $2, $3, $9 / MS, $10 / MS, rank, $8, $11 / MS, realised / MS, error
}

# The top one is right if it is the expected one, and really gained the most.
$1 == "result" && $6 != $4 {
	if (rank == 1)
		right += $4 == $5 && realised > $12
	else
		right += $6 == $5 && $12 > realised
	printf "| `%s` | %.1f | %.1f |\n", $6, $11 / MS, $12 / MS
}

END {
	overall = median(errors, nr)
	printf "\nTimes are in ms. The top candidate was right in %d of %d trials.\n", right, trials
	printf "The hidden stage was called flat in %d of %d.\n", flat, hidden
	printf "The median error of the gain was %.1f%%, and %.1f%% without the hidden stage.\n",
	       overall, median(real_errors, nr_real)
	exit !(nr && right == trials && flat == hidden && overall < 25)
}
