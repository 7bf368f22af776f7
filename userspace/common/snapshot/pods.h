/* SPDX-License-Identifier: GPL-2.0 */
/* Kubernetes names, from what the kubelet calls its logs. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_PODS_H
#define LOCKSTAT_COMMON_SNAPSHOT_PODS_H

#include "common/snapshot/snapshot.h"

/* @files: the entries of both its folders, in any order. They are cut up. */
void name_pods(struct snapshot *snapshot, char *const files[], size_t nr);

#endif
