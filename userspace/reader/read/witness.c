// SPDX-License-Identifier: GPL-2.0
/*
 * One socket is the witness's input, output and errors. The end of its input is
 * the end of the window, so it also leaves if we are killed.
 */
#include "reader/read/witness.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/read/lines.h"
#include "common/read/platform.h"
#include "common/util.h"

#define PROGRAM "lockstat-trace"
/* It reads other people's files, which may be on a server that is down. */
#define PATIENCE_SECONDS 60

static int spawn(struct witness *witness, const char *cgroup)
{
	const char *argv[7] = { PROGRAM, "witness" }, **word = argv + 2;
	const struct timeval patience = { PATIENCE_SECONDS };
	posix_spawn_file_actions_t actions;
	int ends[2], err;

	if (cgroup) {
		*word++ = "--cgroup";
		*word++ = cgroup;
	}
	if (witness->runtimes) {
		*word++ = "--runtimes";
		*word++ = witness->runtimes;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return errno;
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience,
		   sizeof(patience));
	witness->channel = fdopen(ends[0], "r");
	if (!witness->channel)
		out_of_memory();

	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_adddup2(&actions, ends[1], fd);
	err = posix_spawnp(&witness->pid, PROGRAM, &actions, NULL,
			   (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (err)
		fclose(witness->channel);
	return err;
}

/* One that has not answered may be in a sleep that no signal ends. */
static void dismiss(struct witness *witness)
{
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, ferror(witness->channel) ? WNOHANG : 0);
	fclose(witness->channel);
	witness->pid = 0;
	reader_set_helper(0);
}

void witness_call(struct witness *witness, struct testimony *testimony,
		  const char *cgroup)
{
	const int err = spawn(witness, cgroup);
	char line[1024] = "", last[sizeof(line)] = PROGRAM " did not start";

	*testimony = (struct testimony){ .scoped = cgroup };
	if (err) {
		witness->pid = 0;
		testimony->absence =
			err == ENOENT ? xstrdup(PROGRAM " is not installed") :
					xasprintf("cannot run " PROGRAM ": %s",
						  strerror(err));
		return;
	}
	reader_set_helper(witness->pid);
	while (fgets(line, sizeof(line), witness->channel)) {
		if (streq(line, WITNESS_READY))
			return;
		line[strcspn(line, "\n")] = '\0';
		memcpy(last, line, sizeof(last));
	}
	testimony->absence = xstrdup(skip_prefix(last, PROGRAM ": ") ?: last);
	dismiss(witness);
}

static int read_statement(const struct lines *lines, struct statement *to)
{
	return line_number(lines, "row", &to->row) ||
	       line_text(lines, "name", &to->name) ||
	       line_text(lines, "site", &to->site) ||
	       line_text(lines, "process", &to->process) ||
	       line_number(lines, "ns", &to->ns) ||
	       line_number(lines, "ended", &to->ended) ||
	       line_number(lines, "oldest_ns", &to->oldest_ns);
}

/* Lines of other types are its warnings, or are from a later release. */
static int read_line(const struct lines *lines, struct testimony *testimony)
{
	const char *type = lines->words[0];
	const int cause = find_name(sleep_cause_names, NR_SLEEP_CAUSES, type);

	if (cause >= 0) {
		struct statement *statement =
			APPEND(testimony->statements, testimony->nr);

		statement->cause = cause;
		return read_statement(lines, statement);
	}
	if (streq(type, "go"))
		return line_number(lines, "row",
				   APPEND(testimony->go_rows,
					  testimony->nr_go_rows));
	testimony->has_gaps |= streq(type, "gaps");
	if (streq(type, "end"))
		return line_number(lines, "duration_ns",
				   &testimony->duration_ns);
	return 0;
}

void witness_hear(struct witness *witness, struct testimony *testimony)
{
	struct lines lines = { .file = witness->channel };

	if (!witness->pid)
		return;
	shutdown(fileno(witness->channel), SHUT_WR);
	while (lines_next(&lines) > 0 && !read_line(&lines, testimony))
		;
	free(lines.buffer);
	dismiss(witness);
	if (testimony->duration_ns)
		return;
	testimony_free(testimony);
	testimony->absence = xstrdup(lines.error ? PROGRAM " did not answer" :
						   PROGRAM " ended early");
}
