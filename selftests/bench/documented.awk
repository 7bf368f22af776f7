# SPDX-License-Identifier: GPL-2.0
# Hold a tool's row of the table that "hot" prints to the manual's, and print TAP.
#
#   awk -v tool=TOOL -f documented.awk MANUAL TABLE

BEGIN { MARGIN_PERCENT = 5 }

function plain(cell) {
	gsub(/^ +| +$|[*`,+]/, "", cell)
	return cell
}

FILENAME == ARGV[1] {
	nr_cells = split($0, cells, "|")
	if (/^\| \|/)
		split($0, heading, "|")
	else if (/^\|/ && plain(cells[2]) == tool)
		for (i = 3; i < nr_cells; i++) {
			names[++nr_names] = plain(heading[i])
			documented[nr_names] = plain(cells[i])
		}
	next
}

$1 == "bare" { split(previous, columns) }
$1 == tool && $2 ~ /^[-+][0-9]+$/ {
	for (i = 2; i <= NF; i++)
		measured[columns[i - 1]] = $i + 0
}
{ previous = $0 }

END {
	if (!nr_names) {
		print "1..1\nnot ok 1 " ARGV[1] " has no row '" tool "'"
		exit
	}
	print "1.." nr_names
	for (i = 1; i <= nr_names; i++) {
		name = names[i]
		known = name in measured
		good = known && documented[i] ~ /^[0-9]+$/ &&
		       measured[name] * 100 <= documented[i] * (100 + MARGIN_PERCENT)
		printf "%sok %d %s: %s, documented as %s\n", good ? "" : "not ", i, name,
		       known ? measured[name] : "not measured", documented[i]
	}
}
