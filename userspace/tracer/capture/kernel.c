// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/kernel.h"

#include <stdlib.h>
#include <sys/ioctl.h>

#include "tracer/map.h"
#include "tracer/unwind/process.h"

/* Of struct symbol, by its text; and of pointers to those, by address. */
static struct map frames, addresses;

struct kernel_frame {
	struct symbol symbol;
	char name[];
};

/* "function+0x1f/0x80 [module]", for a return address; or just the address. */
static const struct symbol *frame_of_text(const char *text)
{
	const size_t len = strcspn(text, " \n"),
		     name_len = strcspn(text, "+ \n");
	const bool named = name_len < len;
	struct kernel_frame *frame = map_get(&frames, text, named ? len : 0,
					     sizeof(*frame) + name_len + 1);
	char *rest;

	if (frame->symbol.name)
		return &frame->symbol;
	frame->symbol = (struct symbol){ SYMBOL_KERNEL, frame->name, "" };
	if (named) {
		memcpy(frame->name, text, name_len);
		frame->symbol.offset =
			sub_saturating(strtoull(text + name_len, &rest, 16), 1);
		frame->symbol.size =
			*rest == '/' ? strtoull(rest + 1, NULL, 16) : 0;
	}
	return &frame->symbol;
}

static const struct symbol *frame_at(int stream, uint64_t address)
{
	const struct symbol **frame =
		MAP_GET(&addresses, address, const struct symbol *);

	if (!*frame) {
		struct lockstat_stream_symbol query = { sizeof(query),
							.address = address };

		ioctl(stream, LOCKSTAT_STREAM_SYMBOL, &query);
		*frame = frame_of_text(query.text);
	}
	return *frame;
}

const struct stack *kernel_stack_of_lock(int stream,
					 const struct lockstat_event *event)
{
	const struct symbol *list[LOCKSTAT_EVENT_FRAMES];
	size_t nr;

	for (nr = 0; nr < ARRAY_SIZE(list) && event->frames[nr]; nr++)
		list[nr] = frame_at(stream, event->frames[nr]);
	return stack_intern(list, nr,
			    nr == ARRAY_SIZE(list) ? CUT_FRAMES : CUT_NONE);
}

const struct stack *kernel_stack_of_sleep(int stream,
					  const struct sample *sample)
{
	const struct symbol *list[MAX_KERNEL_FRAMES];
	const char *line = sample->kernel_text;
	size_t nr = 0, first = 0;

	for (; nr < sample->nr_kernel_frames && nr < ARRAY_SIZE(list); nr++)
		list[nr] = frame_at(stream, sample->kernel_frames[nr]);
	/* Its lines are "[<0>] function+0x1f/0x80". */
	while (line && (line = strstr(line, ">] ")) && nr < ARRAY_SIZE(list)) {
		line += strlen(">] ");
		list[nr++] = frame_of_text(line);
	}

	/* Inside that is the interrupt that took the sample. */
	for (size_t i = 0; i < nr; i++)
		if (streq(list[i]->name, "__schedule"))
			first = i + 1;
	return stack_intern(list + first, nr - first,
			    nr == ARRAY_SIZE(list) ? CUT_FRAMES : CUT_NONE);
}
