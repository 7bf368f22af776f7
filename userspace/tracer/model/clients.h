/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clients of a replay. One that has no answer in time sends its request again at
 * once, and listens only for that try. The service goes on with the earlier ones.
 */
#ifndef LOCKSTAT_TRACER_MODEL_CLIENTS_H
#define LOCKSTAT_TRACER_MODEL_CLIENTS_H

#include "tracer/model/heap.h"
#include "tracer/model/workload.h"

#define MAX_TRIES 10

/* All zeroes is a client that waits for ever. */
struct retry {
	uint64_t timeout_ns;
	/* The first counts too. */
	uint32_t tries;
};

struct client {
	double first_sent;
	/* The try that it waits for, from 0, and how many of its ends are to come. */
	uint32_t try, ends_left;
};

struct clients {
	const struct model_request *requests;
	struct retry retry;
	struct client *all;
	/* Of struct client, by when they time out. */
	struct heap waiting;
	size_t nr_resent, nr_failed;
};

/* Takes TIMEOUT:TRIES. */
bool retry_parse(struct retry *retry, const char *text);

void clients_send(struct clients *clients, uint32_t request, double now);
/* Whether the client still listens for that try. */
bool clients_await(const struct clients *clients, uint32_t request,
		   uint32_t try);
/* The first of @waiting is due. Returns it if it had no answer, or else NULL. */
struct client *clients_time_out(struct clients *clients);
/* Returns false if it gives up instead. */
bool clients_resend(struct clients *clients, struct client *client, double now);

#endif
