// SPDX-License-Identifier: GPL-2.0
/*
 * pprof ranks functions by the samples that end in them. So a stack ends at its
 * call site, or libc's futex call would be the whole ranking, and what a folded
 * stack has after that is in labels.
 */
#include "tracer/render/pprof.h"

#include <stdlib.h>
#include <zlib.h>

#include "common/escape.h"
#include "profile.pb-c.h"
#include "tracer/analysis/sites.h"
#include "tracer/render/flame.h"
#include "tracer/render/heading.h"

#define MAX_LABELS 6
/* Added to deflateInit2()'s window bits, it asks for gzip's framing. */
#define GZIP_FRAMING 16
#define ZLIB_MEMORY_LEVEL 8

/* Each of these starts with its message, and holds what that points to. */
struct location {
	Pprof__Location message;
	Pprof__Line line, *lines[1];
};

struct sample {
	Pprof__Sample message;
	int64_t values[2];
	Pprof__Label label[MAX_LABELS], *labels[MAX_LABELS];
	uint64_t location_ids[];
};

/* A map keeps its values in order, so it serves as a message's array too. */
struct builder {
	Pprof__Profile profile;
	/* Of int64_t by text, of messages by name, and of struct location by symbol */
	struct map strings, mappings, functions, locations;
	struct map sites;
	/* What stands for the frames that a stack lacks. */
	struct symbol cuts[NR_STACK_CUTS];
};

static const struct symbol no_stack = { SYMBOL_CODE, "[no stack]", "" };

static int64_t fit_i64(uint64_t value)
{
	return (int64_t)min_u64(value, INT64_MAX);
}

/* @text must be UTF-8. */
static int64_t text_index(struct builder *builder, const char *text)
{
	Pprof__Profile *profile = &builder->profile;
	int64_t *index =
		map_get(&builder->strings, text, strlen(text), sizeof(*index));

	if (builder->strings.nr > profile->n_strings) {
		*index = (int64_t)profile->n_strings;
		*APPEND(profile->strings, profile->n_strings) =
			(char *)map_key(index);
	}
	return *index;
}

static int64_t name_index(struct builder *builder, const char *name)
{
	char *text = escape_name(name);
	const int64_t index = text_index(builder, text);

	free(text);
	return index;
}

/* Addresses are as the file counts them, so every mapping starts at 0. */
static uint64_t mapping_id(struct builder *builder, const struct symbol *frame)
{
	const char *file = frame->kind == SYMBOL_JIT ? "[jit]" : frame->file;
	const int64_t name = name_index(builder, *file ? file : "[unknown]");
	Pprof__Mapping *mapping =
		MAP_GET(&builder->mappings, name, Pprof__Mapping);

	if (!mapping->id) {
		pprof__mapping__init(mapping);
		mapping->id = builder->mappings.nr;
		mapping->file = name;
		/* Or pprof would look for names in the reader's own files. */
		mapping->has_functions = true;
	}
	mapping->memory_limit = max_u64(mapping->memory_limit,
					add_saturating(frame->address, 1));
	return mapping->id;
}

static uint64_t function_id(struct builder *builder, const struct symbol *frame)
{
	char *label = symbol_label(frame);
	const int64_t name = name_index(builder, label);
	Pprof__Function *function =
		MAP_GET(&builder->functions, name, Pprof__Function);

	free(label);
	if (!function->id) {
		pprof__function__init(function);
		function->id = builder->functions.nr;
		function->name = name;
	}
	return function->id;
}

static void add_frame(struct builder *builder, struct sample *sample,
		      const struct symbol *frame)
{
	struct location *location = map_get(&builder->locations, &frame,
					    sizeof(void *), sizeof(*location));
	Pprof__Location *message = &location->message;

	if (!message->id) {
		pprof__line__init(&location->line);
		location->line.function_id = function_id(builder, frame);
		location->lines[0] = &location->line;

		pprof__location__init(message);
		message->id = builder->locations.nr;
		message->mapping_id = mapping_id(builder, frame);
		message->address = frame->address;
		message->lines = location->lines;
		message->n_lines = 1;
	}
	sample->location_ids[sample->message.n_location_ids++] = message->id;
}

static void add_label(struct builder *builder, struct sample *sample,
		      const char *key, const char *name)
{
	Pprof__Label *label;

	if (!name || !*name)
		return;
	label = &sample->label[sample->message.n_labels];
	pprof__label__init(label);
	label->key = text_index(builder, key);
	label->text = name_index(builder, name);
	sample->labels[sample->message.n_labels++] = label;
}

static void add_stack(struct builder *builder, struct sample *sample,
		      const struct stack *stack)
{
	const struct symbol *site = site_of(&builder->sites, stack)->frame;
	size_t i = 0;

	while (site && stack->frames[i] != site)
		i++;
	if (i) {
		char *call = symbol_label(stack->frames[i - 1]);

		add_label(builder, sample, "call", call);
		free(call);
	}
	for (; i < stack->nr_frames; i++)
		add_frame(builder, sample, stack->frames[i]);
	if (stack->cut) {
		builder->cuts[stack->cut] =
			(struct symbol){ SYMBOL_CODE,
					 stack_cut_label(stack->cut), "" };
		add_frame(builder, sample, &builder->cuts[stack->cut]);
	}
}

static Pprof__Sample *new_sample(struct builder *builder,
				 const struct leaf *leaf)
{
	const struct leaf_key *key = leaf->key;
	const size_t depth = key->stack ? key->stack->nr_frames : 0;
	struct sample *sample =
		xcalloc(1, sizeof(*sample) + (depth + 1) * sizeof(uint64_t));
	Pprof__Sample *message = &sample->message;
	char *lock = place_label(key->lock);

	pprof__sample__init(message);
	message->location_ids = sample->location_ids;
	message->labels = sample->labels;
	message->values = sample->values;
	message->n_values = ARRAY_SIZE(sample->values);
	sample->values[0] = fit_i64(round_u64(leaf->waits));
	sample->values[1] = fit_i64(leaf->ns);

	if (key->stack)
		add_stack(builder, sample, key->stack);
	if (!message->n_location_ids)
		add_frame(builder, sample, &no_stack);
	add_label(builder, sample, "wait", key->reason);
	add_label(builder, sample, "cgroup",
		  key->cgroup ? key->cgroup->path : NULL);
	add_label(builder, sample, "process", key->process);
	add_label(builder, sample, "lock", lock);
	add_label(builder, sample, "sleep", key->sleep_kind);
	free(lock);
	return message;
}

/* A profile is passed on without what was said on standard error. */
static void add_comments(struct builder *builder,
			 const struct recording *recording,
			 const struct leaves *leaves)
{
	Pprof__Profile *profile = &builder->profile;
	char *text = NULL, *rest;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (out) {
		print_recording(out, recording);
		print_flame_caveats(out, recording, leaves);
	}
	if (!out || fclose(out))
		out_of_memory();
	for (char *line = strtok_r(text, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		*APPEND(profile->comments, profile->n_comments) =
			text_index(builder, line);
	free(text);
}

static void write_gzipped(FILE *out, const Pprof__Profile *profile)
{
	const size_t size = pprof__profile__get_packed_size(profile);
	uint8_t *packed, buffer[1 << 14];
	z_stream stream = { 0 };
	int result;

	if (size > INT32_MAX)
		die("the profile is over 2 GiB, which protocol buffers do not allow; use --format folded");
	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
			 MAX_WBITS + GZIP_FRAMING, ZLIB_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	stream.next_in = packed = xcalloc(size, 1);
	stream.avail_in = pprof__profile__pack(profile, packed);
	do {
		stream.next_out = buffer;
		stream.avail_out = sizeof(buffer);
		result = deflate(&stream, Z_FINISH);
		fwrite(buffer, 1, sizeof(buffer) - stream.avail_out, out);
	} while (result == Z_OK);
	if (deflateEnd(&stream) != Z_OK)
		die("zlib failed with error %d; use --format folded", result);
	free(packed);
}

static Pprof__ValueType value_type(struct builder *builder, const char *type,
				   const char *unit)
{
	Pprof__ValueType message = PPROF__VALUE_TYPE__INIT;

	message.type = text_index(builder, type);
	message.unit = text_index(builder, unit);
	return message;
}

static void builder_free(struct builder *builder)
{
	for (size_t i = 0; i < builder->profile.n_samples; i++)
		free(builder->profile.samples[i]);
	free(builder->profile.samples);
	free(builder->profile.strings);
	free(builder->profile.comments);
	map_free(&builder->strings, NULL);
	map_free(&builder->mappings, NULL);
	map_free(&builder->functions, NULL);
	map_free(&builder->locations, NULL);
	map_free(&builder->sites, NULL);
}

void write_pprof(FILE *out, const struct recording *recording,
		 const struct leaves *leaves)
{
	struct builder builder = { .profile = PPROF__PROFILE__INIT };
	Pprof__Profile *profile = &builder.profile;
	Pprof__ValueType count, delay, *types[] = { &count, &delay };

	text_index(&builder, "");
	count = value_type(&builder, "contentions", "count");
	delay = value_type(&builder, "delay", "nanoseconds");
	profile->sample_types = types;
	profile->n_sample_types = ARRAY_SIZE(types);
	profile->period_type = &count;
	profile->period = 1;
	profile->time_nanos = fit_i64(recording->head.realtime_ns);
	profile->duration_nanos = fit_i64(recording_ns(recording));
	add_comments(&builder, recording, leaves);

	/* pprof names a profile by its first mapping: the longest leaf's. */
	profile->samples = xcalloc(leaves->map.nr, sizeof(void *));
	profile->n_samples = leaves->map.nr;
	for (size_t i = 0; i < leaves->map.nr; i++)
		profile->samples[i] =
			new_sample(&builder, leaves->map.values[i]);
	profile->mappings = (Pprof__Mapping **)builder.mappings.values;
	profile->n_mappings = builder.mappings.nr;
	profile->functions = (Pprof__Function **)builder.functions.values;
	profile->n_functions = builder.functions.nr;
	profile->locations = (Pprof__Location **)builder.locations.values;
	profile->n_locations = builder.locations.nr;

	write_gzipped(out, profile);
	builder_free(&builder);
}
