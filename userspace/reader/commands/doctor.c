// SPDX-License-Identifier: GPL-2.0
#include "reader/render/doctor.h"

#include <stdlib.h>

#include "common/util.h"
#include "reader/commands/commands.h"
#include "reader/commands/options.h"
#include "reader/read/host.h"

static int run(int argc, char **argv)
{
	struct snapshot snapshot = { 0 };
	struct checkup checkup;
	struct host host;

	host_read(&host, &snapshot);
	checkup_make(&checkup, &host);
	(options.json ? checkup_json : checkup_print)(stdout, &checkup);
	checkup_free(&checkup);
	snapshot_free(&snapshot);
	return checkup.worst == FINDING_PROBLEM ? EXIT_CHECK_FAILED :
						  EXIT_SUCCESS;
}

static const struct cli_option own_options[] = {
	{ "json", NULL, "print JSON", .flag = &options.json },
	{ NULL },
};

const struct cli_command doctor_command = {
	.name = "doctor",
	.summary = "Check this host's installation, and say how to fix it",
	.options = CLI_OPTIONS(own_options),
	.run = run,
};
