/* SPDX-License-Identifier: GPL-2.0 */
/* What is amiss with an installation, and what to do about it. */
#ifndef LOCKSTAT_READER_COMPUTE_DOCTOR_H
#define LOCKSTAT_READER_COMPUTE_DOCTOR_H

#include "common/snapshot/snapshot.h"

/* What could be read of the host. Text that could not be is "". */
struct host {
	char kernel[80], module_version[64], lockdown[64];
	char clocksource[64], clocksources[256];
	bool loaded, has_headers, secure_boot, signatures_enforced;
	bool has_v2, cpu_on_v1, cpu_available, cpu_enabled;
	/* A 'lockstat-trace serve' and a 'record' that hold the module, or 0. */
	unsigned int serve_pid, record_pid;
	bool serve_is_service;
	/* The errno of opening the device. */
	int device_error;
	/* The kubelet's, for containers and for pods, with the errno of listing each. */
	struct log_folder {
		const char *path;
		int error;
	} logs[2];
	/* NULL if it could not be read; then @failure is "cause; remedy". */
	const struct snapshot *snapshot;
	const char *failure;
};

enum severity {
	FINDING_OK,
	FINDING_WARNING,
	FINDING_PROBLEM
};

extern const char *const severity_names[FINDING_PROBLEM + 1];

struct check_result {
	const char *check;
	enum severity severity;
	/* @remedy is NULL if all is well. */
	char *text, *remedy;
};

struct checkup {
	struct check_result *findings;
	size_t nr;
	enum severity worst;
};

void checkup_make(struct checkup *checkup, const struct host *host);
void checkup_free(struct checkup *checkup);

#endif
