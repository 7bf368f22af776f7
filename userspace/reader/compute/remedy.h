/* SPDX-License-Identifier: GPL-2.0 */
/* A change that would shorten a wait, in words and as commands. */
#ifndef LOCKSTAT_READER_COMPUTE_REMEDY_H
#define LOCKSTAT_READER_COMPUTE_REMEDY_H

#include "common/snapshot/snapshot.h"
#include "common/texts.h"

/* No hierarchy in real use is deeper, and each level would take a command. */
#define MAX_LEVELS 32

enum remedy_kind {
	RAISE_QUOTA,
	ALLOW_BURST,
	FEWER_THREADS,
	RAISE_WEIGHT,
	LOWER_WEIGHT,
	SEPARATE_CPUS,
	LEAVE_REALTIME,
	NR_REMEDY_KINDS
};

extern const char *const remedy_names[NR_REMEDY_KINDS];

struct remedy {
	enum remedy_kind kind;
	/* What it changes. */
	const struct cgroup *cgroup;
	/* One paragraph. */
	struct texts text;
	/* For root's shell on the host, in order. None if they would not last. */
	struct texts commands;
	/* The kubelet would undo one of them. */
	bool is_kubelets;
};

/* Any one of them will do. The likeliest comes first. Start with { 0 }. */
struct remedies {
	struct remedy *list;
	size_t nr;
};

struct remedy *remedy_add(struct remedies *remedies, enum remedy_kind kind,
			  const struct cgroup *cgroup);
/* Add a command that writes @format to one of @cgroup's files. */
PRINTF_LIKE(4)
void remedy_write(struct remedy *remedy, const struct cgroup *cgroup,
		  const char *file, const char *format, ...);
/* Add those that give @cgroup the controller that @value is read from. */
void remedy_enable(struct remedy *remedy, const struct cgroup *cgroup,
		   const char *controller, enum value value);
/* Call when it is complete. */
void remedy_finish(struct remedy *remedy, const struct snapshot *snapshot);
void remedies_free(struct remedies *remedies);

/* The kubelet owns its settings, and undoes what others write. */
bool is_kubelets(const struct cgroup *cgroup);
bool is_systemd_unit(const struct cgroup *cgroup);
/* The path of one of its files, as quoted() gives it. */
const char *quoted_file(const struct cgroup *cgroup, const char *file);

#endif
