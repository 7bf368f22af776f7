// SPDX-License-Identifier: GPL-2.0
#include "advice.h"

#include <inttypes.h>
#include <stdio.h>

#include "cgroup.h"
#include "reader.h"
#include "util.h"

#define KINDS "[(.limits // .cgroups // [.])[].remedies[].kind]"

const char *advice_ask(const char *report, const char *cgroup, uint64_t ns)
{
	const char *window = scratch_file();
	static char command[256];

	output_of(format("lockstat snapshot --interval %" PRIu64
			 "ns >%s 2>/dev/null",
			 ns, window));
	snprintf(command, sizeof(command), "lockstat %s --input %s --cgroup %s",
		 report, window, cgroup_path(cgroup));
	output_of(format(
		"%s | sed -n '/^\\(For\\|Limit\\|Verdict\\)/,$s/^/#   /p' >&2",
		command));
	return command;
}

const char *advice_kinds(const char *command)
{
	return output_of(
		format("%s --json | jq -r '" KINDS " | join(\" \")'", command));
}

void advice_follow(const char *command, const char *kind)
{
	const char *place = output_of(format("%s --json | jq -e '" KINDS
					     " | index(\"%s\")'",
					     command, kind));
	const char *lines = output_of(format(
		"%s | awk '/^  (Change|Or): / { n++ } n == %s + 1 && /^    /'",
		command, place));

	MUST(*lines);
	output_of(format("set -e\n%s", lines));
}
