// SPDX-License-Identifier: GPL-2.0
#include "common/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util.h"

static int release(struct replacement *replacement, int error)
{
	if (error)
		set_error(
			"cannot write %s: %s; check that its folder exists, is writable and has room",
			replacement->path, strerror(error));
	free(replacement->path);
	free(replacement->temporary);
	errno = error;
	return error ? -1 : 0;
}

int replace_begin(struct replacement *replacement, const char *folder,
		  const char *name)
{
	int fd, error;

	replacement->path = xasprintf("%s/%s", folder, name);
	/* With another ending, so that collectors pass it over. */
	replacement->temporary = xasprintf("%s/.%s.XXXXXX", folder, name);
	fd = mkostemp(replacement->temporary, O_CLOEXEC);
	if (fd < 0)
		return release(replacement, errno);
	if (!fchmod(fd, 0644) && (replacement->file = fdopen(fd, "w")))
		return 0;
	error = errno;
	close(fd);
	unlink(replacement->temporary);
	return release(replacement, error);
}

int replace_finish(struct replacement *replacement)
{
	FILE *file = replacement->file;
	int error = 0;

	if (fflush(file) || ferror(file) || fsync(fileno(file)))
		error = errno ? errno : EIO;
	if (fclose(file) && !error)
		error = errno;
	if (!error && rename(replacement->temporary, replacement->path))
		error = errno;
	if (error)
		unlink(replacement->temporary);
	return release(replacement, error);
}
