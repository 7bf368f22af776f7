// SPDX-License-Identifier: GPL-2.0
#include "tracer/files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int find_in_root(uint32_t pid, const char *path)
{
	const struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	char name[32] = "/";
	int root, fd;

	if (pid)
		snprintf(name, sizeof(name), "/proc/%u/root", pid);
	root = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root < 0)
		return -1;
	fd = (int)syscall(__NR_openat2, root, path, &how, sizeof(how));
	close(root);
	return fd;
}

int open_regular(int found)
{
	struct stat st;
	char name[32];
	int fd = -1;

	if (found < 0)
		return -1;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", found);
	if (!fstat(found, &st) && S_ISREG(st.st_mode) && st.st_size)
		fd = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(found);
	return fd;
}

void read_line(const char *path, char *text, int size)
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(text, size, file))
		*text = '\0';
	text[strcspn(text, "\n")] = '\0';
	if (file)
		fclose(file);
}
