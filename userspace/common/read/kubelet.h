/* SPDX-License-Identifier: GPL-2.0 */
/* The folders in which the kubelet keeps logs. */
#ifndef LOCKSTAT_COMMON_READ_KUBELET_H
#define LOCKSTAT_COMMON_READ_KUBELET_H

#include "common/snapshot/snapshot.h"

enum kubelet_folder {
	CONTAINER_LOGS,
	POD_LOGS,
	NR_KUBELET_FOLDERS
};

const char *kubelet_folder(enum kubelet_folder which);
/* Needs only to list the folders, and makes do with either. */
void kubelet_read_names(struct snapshot *snapshot);

#endif
