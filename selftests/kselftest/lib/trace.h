/* SPDX-License-Identifier: GPL-2.0 */
/* Running lockstat-trace, which must be in PATH, as must jq. */
#ifndef KSELFTEST_TRACE_H
#define KSELFTEST_TRACE_H

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader.h"
#include "test.h"

/* A fixture whose tests run in a scratch folder, and record to its default file. */
#define TRACE_SANDBOX(name)                                                    \
	FIXTURE(name)                                                          \
	{                                                                      \
		char folder[32];                                               \
	};                                                                     \
	FIXTURE_SETUP(name)                                                    \
	{                                                                      \
		sandbox_enter();                                               \
		strcpy(self->folder, "/tmp/trace.XXXXXX");                     \
		MUST(mkdtemp(self->folder) && !chdir(self->folder));           \
	}                                                                      \
	FIXTURE_TEARDOWN_PARENT(name)                                          \
	{                                                                      \
		sandbox_leave();                                               \
		output_of(format("rm -rf '%s'", self->folder));                \
	}                                                                      \
	FIXTURE_DATA(name)

/* Starts "lockstat-trace @arguments", and waits until said says @ready. */
static inline pid_t trace_start(const char *arguments, const char *ready)
{
	pid_t pid;

	MUST(!close(creat("said", 0600)));
	pid = fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		execlp("sh", "sh", "-c",
		       format("exec lockstat-trace %s 2>said", arguments),
		       NULL);
		die("sh: %m");
	}
	if (pid < 0 || !EVENTUALLY(strstr(file_read("said"), ready)))
		die("lockstat-trace did not start: %s", file_read("said"));
	return pid;
}

static inline void trace_stop(pid_t pid)
{
	int status;

	MUST(!kill(pid, SIGTERM) && waitpid(pid, &status, 0) == pid);
	if (status)
		die("lockstat-trace failed: %s", file_read("said"));
}

/* Runs "lockstat-trace @arguments --json" through jq, for compact output. */
static inline const char *trace_query(const char *arguments, const char *filter)
{
	return output_of(format("lockstat-trace %s --json | jq -rc '%s'",
				arguments, filter));
}

#define EXPECT_TEXT(expected, text)                                            \
	do {                                                                   \
		const char *text_ = (text);                                    \
                                                                               \
		EXPECT_STREQ(expected, text_);                                 \
	} while (0)

#endif /* KSELFTEST_TRACE_H */
