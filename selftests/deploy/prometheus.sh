# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guest's own node_exporter and Prometheus, on its loopback interface.

SHARED=/usr/share/lockstat

start_prometheus() {
	# Only lockstat's file: the other collectors are slow under emulation.
	echo 'ARGS="--collector.disable-defaults --collector.textfile' \
		'--web.disable-exporter-metrics"' >/etc/default/prometheus-node-exporter
	# Scrapes that time out pile up, so spare the CPU wherever we can.
	printf '%s\n' GOMAXPROCS=1 GOGC=400 |
		tee -a /etc/default/prometheus{,-node-exporter} >/dev/null
	cat >/etc/prometheus/prometheus.yml <<-END
		global: { scrape_interval: 30s, scrape_timeout: 30s }
		rule_files: [$SHARED/prometheus/*.yml]
		scrape_configs:
		  - job_name: node
		    enable_compression: false
		    static_configs:
		      - targets: ['127.0.0.1:9100']
		        labels: { namespace: monitoring, pod: node-exporter-x7k2p, container: proxy }
	END
	systemctl start prometheus-node-exporter prometheus
}

# api PATH [NAME=VALUE]...
api() {
	local parameter arguments=()

	for parameter in "${@:2}"; do
		arguments+=(--data-urlencode "$parameter")
	done
	curl -sS --fail-with-body -G "${arguments[@]}" "127.0.0.1:9090/api/v1/$1"
}

# value QUERY [TIME]: of the first series. Fails if none has a number.
value() {
	api query "query=$1" "time=${2:-}" |
		jq -er 'first(.data.result[].value[1] | select(. != "NaN"))'
}

# eventually COMMAND...: the limit is there only to end a test that has failed.
eventually() {
	local end=$((SECONDS + 600)) output

	until output=$("$@" 2>/dev/null); do
		((SECONDS < end)) || { "$@" || fail "never true: $*"; return; }
		sleep 10
	done
	[[ ! $output ]] || echo "$output"
}

# Prints the time of a scrape that holds all that has happened until now. Ask about
# that time and not the present: on a busy host the next scrape may time out.
fresh_scrape() {
	eventually value "timestamp(lockstat_up)
		and lockstat_export_timestamp_seconds > $((EPOCHSECONDS + 1))"
}

# The dashboard, with its variables set to "All".
dashboard() {
	jq '(.templating.list | map({ (.name): .allValue }) | add + { __rate_interval: "5m" }) as $all |
		walk(if type == "string" then gsub("\\$(?<name>[a-z_]+)"; $all[.name]) end)' \
		"$SHARED/grafana/lockstat.json"
}

dashboard_queries() {
	dashboard | jq -r '.. | .expr? // empty'
}

# The same for its variables, each as a query for the label that it lists.
variable_queries() {
	dashboard | jq -r '.templating.list[].definition // empty |
		capture("label_values\\((?<series>.*), (?<label>\\w+)\\)") |
		"count(\(.series)) by (\(.label)) unless on (\(.label)) vector(1)"'
}

# legends TIME: "PANEL: LEGEND" for each line, as Grafana fills it in.
legends() {
	local title legend query

	dashboard | jq -r '.panels[] | select(.type == "timeseries") | .title as $title |
		.targets[] | [$title, .legendFormat, .expr] | join("\t")' |
		while IFS=$'\t' read -r title legend query; do
			api query "query=$query" "time=$1" | jq -r --arg line "$title: $legend" \
				'.data.result[].metric as $labels | $line | gsub("{{(?<key>\\w+)}}"; $labels[.key] // "")'
		done
}

# The examples of the manual, each of which follows a comment.
manual_queries() {
	awk '/^```/ { on = /promql/ }
		!on || /^(#|```|$)/ { if (query) print query; query = ""; next }
		{ query = query $0 }' /usr/share/doc/lockstat/prometheus.md
}

# all_return_data FUNCTION TIME: FUNCTION prints the queries.
all_return_data() {
	local query queries status=0

	queries=$("$1")
	test "$queries"
	while read -r query; do
		value "$query" "$2" >/dev/null || fail "no data: $query" || status=1
	done <<<"$queries"
	echo "$(wc -l <<<"$queries") queries"
	return "$status"
}
