/* SPDX-License-Identifier: GPL-2.0 */
/* Kubernetes names, from what the kubelet calls its logs. */
#ifndef LOCKSTAT_COMPUTE_PODS_H
#define LOCKSTAT_COMPUTE_PODS_H

#include "compute/snapshot.h"

/* @files: the entries of both its folders, in any order. They are cut up. */
void name_pods(struct snapshot *snapshot, char *const files[], size_t nr);

#endif
