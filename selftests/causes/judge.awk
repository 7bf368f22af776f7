# SPDX-License-Identifier: GPL-2.0
# Sets each trial's predictions beside its real changes, as Markdown.

function abs(x) { return x < 0 ? -x : x }

function median(list, nr,    i, j, x) {
	for (i = 2; i <= nr; i++)
		for (j = i; j > 1 && list[j - 1] > list[j]; j--) {
			x = list[j]; list[j] = list[j - 1]; list[j - 1] = x
		}
	return (list[int((nr + 1) / 2)] + list[int(nr / 2) + 1]) / 2
}

function note(table, value) { values[table, ++counts[table]] = value }

function median_of(table,    i, list) {
	for (i = 1; i <= counts[table]; i++)
		list[i] = values[table, i]
	return median(list, counts[table])
}

function percent(table) {
	return counts[table] ? sprintf("%.1f%%", 100 * median_of(table)) : "-"
}

# A rate should rise, and a time fall.
function gain(ratio) { return is_rate ? ratio - 1 : 1 - ratio }

# A curve's name may go on with an offset, as in lock:XLogFlush+0xf9.
function curve_for(change,    names, nr, i, c) {
	nr = split(change, names, "=")
	for (i = 1; i <= nr; i++)
		for (c = 1; c <= nr_curves; c++)
			if (name[c] == names[i] || index(name[c], names[i] "+") == 1)
				return c
}

function is_among(curve, change) {
	sub(/\+0x.*/, "", curve)
	return index("=" change "=", "=" curve "=")
}

# By straight lines between the points, and on along the last.
function read_curve(c, factor,    words, nr, i, x, y) {
	nr = split(points[c], words)
	x = y = 1
	for (i = 1; i + 2 < nr && abs(words[i] - 1) < abs(factor - 1); i += 2) {
		x = words[i]; y = words[i + 1]
	}
	return y + (words[i + 1] - y) * (factor - x) / (words[i] - x)
}

function finish(    i, c, factor, real, told, best, top, top_told, coz_top, error) {
	if (!row)
		return
	nr_trials++
	trials[row]++
	note(row "overhead", abs(gain(recorded / unchanged)))
	note(row "fit", abs(fit))
	for (i = 1; i <= nr_changes; i++) {
		c = curve_for(changes[i])
		factor = changes[i] == "quota" ? 2 : 0.5
		# A setting changes a function by as much as the CPU time shows.
		if (c && changes[i] ~ /^fn:/ && cpu[i])
			factor = 1 - (1 - cpu[i] / unchanged_cpu) / share[c]
		real[i] = gain(figures[i] / unchanged)
		told[i] = c ? gain(read_curve(c, factor)) : 0
		best = !best || real[i] > real[best] ? i : best
		top = !top || told[i] > told[top] ? i : top
		coz_top = !coz_top || coz[i] > coz[coz_top] ? i : coz_top
		if (!((row, changes[i]) in listed))
			lines[++nr_lines] = row SUBSEP changes[i]
		listed[row, changes[i]]
		note(row changes[i] "real", real[i])
		note(row changes[i] "told", told[i])
		if (real[i] < 0.05) {
			nr_flat++
			nr_called_flat += told[i] < 0.05
			continue
		}
		error = abs(told[i] / real[i] - 1)
		note(row changes[i] "error", error)
		note("error", error)
		if (nr_coz) {
			note(row "ours", error)
			note(row "coz", abs(coz[i] / real[i] - 1))
		}
	}
	# No candidate that cannot be put to the test may come first either.
	for (i = 1; i <= nr_changes; i++)
		top_told += is_among(name[1], changes[i])
	nr_right += top == best && top_told
	right[row] += top == best && top_told
	coz_right[row] += nr_coz && coz_top == best
	if (nr_coz) {
		note(row "coz overhead", coz_idle_ns / nr_coz / bare_ns - 1)
		note(row "coz s", coz_ns / 1e9)
		note(row "our s", recorded / 1e9)
	}
}

$1 == "trial" {
	finish()
	row = "| " $2 " | " $3
	if (!(row in trials))
		rows[++nr_rows] = row
	is_rate = $2 ~ /service|postgresql/
	nr_changes = nr_curves = nr_coz = coz_ns = coz_idle_ns = 0
	name[1] = "refused"
}
$1 == "recorded" { recorded = $2 }
$1 == "unchanged" { unchanged = $2; unchanged_cpu = $3 }
$1 == "changed" { changes[++nr_changes] = $2; figures[nr_changes] = $3; cpu[nr_changes] = $4 }
$1 == "coz" { coz[++nr_coz] = $5 ? 1 - $3 / $5 : 0; coz_idle_ns += $4; coz_ns += $4 + $6 }
$1 == "without-coz" { bare_ns = $2 }
$1 == "fit" { fit = $2 }
$1 == "curve" {
	name[++nr_curves] = $2
	share[nr_curves] = $4
	$1 = $2 = $3 = $4 = ""
	points[nr_curves] = $0
}

END {
	finish()
	print "| scene | CPUs | change | gain predicted | realised | error | top right | fit | recording cost |"
	print "|---|--:|---|--:|--:|--:|--:|--:|--:|"
	for (i = 1; i <= nr_lines; i++) {
		split(lines[i], part, SUBSEP)
		row = part[1]
		key = row part[2]
		sub(/=.*/, "", part[2])
		printf "%s | `%s` | %s | %s | %s |", row == last ? "| |" : row, part[2],
		       percent(key "told"), percent(key "real"), percent(key "error")
		if (row == last)
			print " | | |"
		else
			printf " %d of %d | %s | %s |\n", right[row], trials[row],
			       percent(row "fit"), percent(row "overhead")
		last = row
	}
	printf "\nThe top candidate was right in %d of %d trials.\n", nr_right, nr_trials
	printf "The median error of the gain was %s.\n", percent("error")
	printf "Of %d changes that really gained under 5%%, %d were called flat.\n\n",
	       nr_flat, nr_called_flat
	print "| scene | CPUs | top right | Coz | error | Coz | run time | Coz | overhead | Coz |"
	print "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
	for (i = 1; i <= nr_rows; i++) {
		row = rows[i]
		if (counts[row "coz s"])
			printf "%s | %d of %d | %d of %d | %s | %s | %.1f s | %.1f s | %s | %s |\n",
			       row, right[row], trials[row], coz_right[row], trials[row],
			       percent(row "ours"), percent(row "coz"), median_of(row "our s"),
			       median_of(row "coz s"), percent(row "overhead"),
			       percent(row "coz overhead")
	}
	exit nr_right < 0.9 * nr_trials || median_of("error") >= 0.15
}
