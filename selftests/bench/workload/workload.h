/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <sys/types.h>

#define ROUNDS 5

/* Each case returns the nanoseconds that an operation took. */
double case_syscall(void);
double case_switch(void);
double case_cross(void);
double case_futex(void);
double case_remote(void);
double case_remote_futex(void);
double case_crowd(void);
double case_shuffled(void);
double case_queue(void);
double case_quota(void);
double case_migrate(void);

/* A trip is a fixed number of operations, after which all is as before. */
double measure(void (*trip)(void), long operations_in_trip);

/* Two processes wake each other; the second runs in @cgroup and on @cpu. */
double measure_pipe(const char *cgroup, int cpu);

long parse_count(const char *text, long max, const char *what);
/* The number on the line of @path that begins with the word @key. */
long long read_counter(const char *path, const char *key);

void pipe_wake(int fd);
void pipe_wait(int fd);

/* @cgroup is below the benchmark's own. */
void cgroup_make(const char *cgroup);
void cgroup_write(const char *cgroup, const char *file, const char *text);
long long cgroup_counter(const char *cgroup, const char *file, const char *key);

int other_cpu(void);
void pin(pid_t thread, int cpu);
void run_on_cpu(int cpu);
void set_policy(int policy, int priority);

#endif
