/* SPDX-License-Identifier: GPL-2.0 */
/* A tenant's excesses, and a service that must not suffer from them. */
#ifndef KSELFTEST_TENANT_H
#define KSELFTEST_TENANT_H

#include <stdint.h>
#include <sys/types.h>

/* Each makes cgroups below @parent, numbered from 0, with the cpu controller. */
void tenant_make_empty(const char *parent, unsigned int nr);
/* One thread parks once in each. */
void tenant_make_used(const char *parent, unsigned int nr);
/* Each has a quota of its own, which has throttled a thread there. */
void tenant_make_limited(const char *parent, unsigned int nr);

/* Returns a descriptor of the last of @depth cgroups, each inside the last. */
int tenant_make_chain(const char *parent, unsigned int depth);

/* Returns once the threads all sleep, for good. */
pid_t tenant_start_sleepers(const char *cgroup, unsigned int nr);

/*
 * Runs a spinner under a quota in @cgroup for @ns, within a window.
 * Returns the time for which the kernel says that it was throttled.
 */
uint64_t service_run_throttled(const char *cgroup, uint64_t ns);

#endif /* KSELFTEST_TENANT_H */
