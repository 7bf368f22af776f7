# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The time zone in which a window's end is shown.

# ending ZONE
ending() {
	TZ=$1 lockstat --input "$SAMPLES/v1-window.txt" | sed -n '1s/.*ending //p'
}

test_zone_is_in_the_heading_and_not_in_json() {
	ending UTC | prints '2026-12-25 07:00:31 UTC'
	ending CET-1CEST,M3.5.0,M10.5.0/3 | prints '2026-12-25 08:00:31 +0100 CET'
	ending '<+0545>-5:45' | prints '2026-12-25 12:45:31 +0545'
	TZ='<+0545>-5:45' lockstat --input "$SAMPLES/v1-window.txt" --json | jq -r .window.end |
		prints 2026-12-25T07:00:31Z
}
