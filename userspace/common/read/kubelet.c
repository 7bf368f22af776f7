// SPDX-License-Identifier: GPL-2.0
#include "common/read/kubelet.h"

#include <dirent.h>
#include <stdlib.h>

#include "common/snapshot/pods.h"
#include "common/util.h"

const char *kubelet_folder(enum kubelet_folder which)
{
	static const char *const settings[NR_KUBELET_FOLDERS][2] = {
		[CONTAINER_LOGS] = { "LOCKSTAT_CONTAINER_LOGS",
				     "/var/log/containers" },
		[POD_LOGS] = { "LOCKSTAT_POD_LOGS", "/var/log/pods" },
	};
	const char *folder = getenv(settings[which][0]);

	return folder && *folder ? folder : settings[which][1];
}

void kubelet_read_names(struct snapshot *snapshot)
{
	char **files = NULL;
	size_t nr = 0;

	for (size_t i = 0; i < NR_KUBELET_FOLDERS; i++) {
		DIR *dir = opendir(kubelet_folder(i));
		const struct dirent *entry;

		if (!dir)
			continue;
		while ((entry = readdir(dir)))
			*APPEND(files, nr) = xstrdup(entry->d_name);
		closedir(dir);
	}
	name_pods(snapshot, files, nr);
	while (nr)
		free(files[--nr]);
	free(files);
}
