/* SPDX-License-Identifier: GPL-2.0 */
/* Making up stacks. Each use of these is a symbol of its own. */
#ifndef LOCKSTAT_SCENES_FRAMES_H
#define LOCKSTAT_SCENES_FRAMES_H

#include "tracer/recording/model.h"

#define GLOBAL(name, file)                                                     \
	&(const struct symbol){ SYMBOL_DATA, name, file, 0x40, 0, 40 }
#define KERNEL(name) &(const struct symbol){ SYMBOL_KERNEL, name, "", 0, 4 }
#define FRAME(name, file)                                                      \
	&(const struct symbol){ SYMBOL_CODE, name, file, 0x10, 4 }
#define LIBC(name) FRAME(name, "/lib/libc.so.6")
#define APP(name) FRAME(name, "/bin/app")
#define FRAMES(...)                                                            \
	(const struct symbol *[])                                              \
	{                                                                      \
		__VA_ARGS__                                                    \
	}
#define STACK(...)                                                             \
	(&(const struct stack){ CUT_NONE,                                      \
				sizeof(FRAMES(__VA_ARGS__)) / sizeof(void *),  \
				FRAMES(__VA_ARGS__) })

#endif
