// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/draft.h"

#include <stdlib.h>

struct request *drafts_request(struct drafts *drafts, const char *id,
			       size_t len)
{
	struct request *request =
		map_get(&drafts->log->requests, id, len, sizeof(*request));

	request->id = map_key(request);
	return request;
}

struct draft *drafts_add(struct drafts *drafts, const char *request, size_t len,
			 struct place place)
{
	struct draft *draft = APPEND(drafts->all, drafts->nr);

	draft->request = drafts_request(drafts, request, len);
	draft->place = place;
	return draft;
}

const char *drafts_text(struct drafts *drafts, const char *text, size_t len)
{
	len = strnlen(text, min_u64(len, MAX_NAME));
	return len ? map_key(map_get(&drafts->log->texts, text, len, 0)) : NULL;
}

struct origin *drafts_origin(struct drafts *drafts, struct identity identity)
{
	struct origin *origin =
		MAP_GET(&drafts->origins, identity, struct origin);

	origin->identity = identity;
	return origin;
}

const char *origin_name(const struct origin *origin)
{
	return origin->identity.service ?: "a service with no name";
}

static void release_origin(void *value)
{
	free(((struct origin *)value)->threads);
}

void drafts_free(struct drafts *drafts)
{
	free(drafts->all);
	map_free(&drafts->origins, release_origin);
}
