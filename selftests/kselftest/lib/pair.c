// SPDX-License-Identifier: GPL-2.0
#include "pair.h"

#include <unistd.h>

#include "util.h"
#include "worker.h"

struct side {
	int in, out;
	const _Atomic uint32_t *ns;
};

static void take_turns(void *arg)
{
	const struct side *side = arg;
	char byte;

	while (read(side->in, &byte, 1) == 1) {
		spin_ns(*side->ns);
		MUST(write(side->out, &byte, 1) == 1);
	}
}

struct turns *pair_start(const char *client, const char *server, int cpu,
			 int priority)
{
	struct turns *turns = shared_alloc(sizeof(*turns));
	int requests[2], replies[2];

	turns->client_ns = turns->server_ns = 30 * USEC;
	MUST(!pipe(requests) && !pipe(replies));
	worker_start(worker_spawn(client, cpu, priority, take_turns,
				  &(struct side){ replies[0], requests[1],
						  &turns->client_ns }));
	worker_start(worker_spawn(server, cpu, priority, take_turns,
				  &(struct side){ requests[0], replies[1],
						  &turns->server_ns }));
	MUST(write(replies[1], "", 1) == 1);
	for (int i = 0; i < 2; i++) {
		close(requests[i]);
		close(replies[i]);
	}
	return turns;
}
