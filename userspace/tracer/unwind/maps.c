// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static bool parse_region(char *line, struct region *region)
{
	unsigned int major, minor;
	char access[5];
	int length = 0;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line,
		   "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64
		   " %n",
		   &region->start, &region->end, access, &region->offset,
		   &major, &minor, &region->inode, &length) != 7)
		return false;
	region->device = makedev(major, minor);
	region->executable = strchr(access, 'x');
	region->shared = strchr(access, 's');
	region->path = line + length;
	return true;
}

struct maps maps_read(uint32_t pid)
{
	char *name = xasprintf("/proc/%u/maps", pid), *line = NULL;
	FILE *file = fopen(name, "re");
	struct maps maps = { 0 };
	struct region region;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		if (!parse_region(line, &region) ||
		    !(region.executable || region.shared || region.inode))
			continue;
		region.path = map_key(map_get(&maps.paths, region.path,
					      strlen(region.path), 0));
		*APPEND(maps.regions, maps.nr) = region;
	}
	if (file)
		fclose(file);
	free(line);
	free(name);
	return maps;
}

void maps_free(struct maps *maps)
{
	free(maps->regions);
	map_free(&maps->paths, NULL);
}
