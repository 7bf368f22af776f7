// SPDX-License-Identifier: GPL-2.0
#include "advice.h"

#include <inttypes.h>
#include <stdio.h>

#include "cgroup.h"
#include "reader.h"
#include "util.h"

#define REMEDIES sibling_program("lib/remedies.sh")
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
	output_of(format("%s show %s", REMEDIES, command));
	return command;
}

const char *advice_kinds(const char *command)
{
	return json_query(command, KINDS " | join(\" \")");
}

void advice_follow(const char *command, const char *kind)
{
	const char *place =
		json_query(command, format(KINDS " | index(\"%s\")", kind));

	output_of(format("%s follow %s %s", REMEDIES, place, command));
}
