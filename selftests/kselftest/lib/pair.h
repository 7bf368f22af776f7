/* SPDX-License-Identifier: GPL-2.0 */
/* A client and its server, which change places on a CPU thousands of times a second. */
#ifndef KSELFTEST_PAIR_H
#define KSELFTEST_PAIR_H

#include <stdint.h>

/* How long each works in its turn. The pair reads it before every turn. */
struct turns {
	_Atomic uint32_t client_ns, server_ns;
};

/* One of the two is runnable from now on. Both start with turns of 30 us. */
struct turns *pair_start(const char *client, const char *server, int cpu,
			 int priority);

#endif /* KSELFTEST_PAIR_H */
