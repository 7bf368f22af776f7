// SPDX-License-Identifier: GPL-2.0
#include "reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cgroup.h"
#include "util.h"

const char *output_of(const char *command)
{
	const char *kept;
	char *output;
	size_t len;

	if (shell(command, &output))
		die("'%s' failed: %s", command, output);
	len = strlen(output);
	kept = format("%.*s", (int)(len - (len && output[len - 1] == '\n')),
		      output);
	free(output);
	return kept;
}

/* jq starts afterwards, or it would be a neighbour in the command's window. */
const char *json_query(const char *command, const char *filter)
{
	return output_of(format(
		"report=$(%s --json); printf %%s \"$report\" | jq -cer '%s'",
		command, filter));
}

const char *reader_query(const char *arguments, const char *filter)
{
	return json_query(format("lockstat %s --cgroup %s", arguments,
				 cgroup_path("")),
			  filter);
}

const char *scratch_file(void)
{
	static char paths[8][32];
	static size_t nr;
	const int fd = memfd_create("scratch", MFD_CLOEXEC);

	MUST(fd >= 0 && nr < sizeof(paths) / sizeof(*paths));
	snprintf(paths[nr], sizeof(*paths), "/proc/%d/fd/%d", getpid(), fd);
	return paths[nr++];
}
