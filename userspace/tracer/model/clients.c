// SPDX-License-Identifier: GPL-2.0
#include "tracer/model/clients.h"

#include <stdlib.h>

#include "common/units.h"

bool retry_parse(struct retry *retry, const char *text)
{
	const size_t len = strcspn(text, ":");
	char *timeout = xasprintf("%.*s", (int)len, text);
	uint64_t tries = 0;
	/* "50:3" is more likely meant as milliseconds than as seconds. */
	const bool valid = text[len] &&
			   timeout[strspn(timeout, "0123456789. ")] &&
			   parse_duration(timeout, &retry->timeout_ns) &&
			   parse_u64(text + len + 1, &tries);

	free(timeout);
	retry->tries = min_u64(tries, MAX_TRIES + 1);
	return valid && retry->timeout_ns && tries >= 1 && tries <= MAX_TRIES;
}

static void start_try(struct clients *clients, struct client *client,
		      double now)
{
	client->ends_left = clients->requests[client - clients->all].nr_ends;
	if (clients->retry.tries)
		heap_push(&clients->waiting,
			  now + (double)clients->retry.timeout_ns, client);
}

void clients_send(struct clients *clients, uint32_t request, double now)
{
	clients->all[request].first_sent = now;
	start_try(clients, &clients->all[request], now);
}

bool clients_await(const struct clients *clients, uint32_t request,
		   uint32_t try)
{
	return clients->all[request].try == try &&
	       clients->all[request].ends_left;
}

struct client *clients_time_out(struct clients *clients)
{
	struct client *client = heap_pop(&clients->waiting);

	return client->ends_left ? client : NULL;
}

bool clients_resend(struct clients *clients, struct client *client, double now)
{
	if (client->try + 1 == clients->retry.tries) {
		client->ends_left = 0;
		clients->nr_failed++;
		return false;
	}
	client->try++;
	clients->nr_resent++;
	start_try(clients, client, now);
	return true;
}
