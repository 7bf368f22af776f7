/* SPDX-License-Identifier: GPL-2.0 */
/* The bulk of an ELF file: its names and its call frame information. */
#ifndef LOCKSTAT_TRACER_UNWIND_TABLES_H
#define LOCKSTAT_TRACER_UNWIND_TABLES_H

#include "tracer/unwind/cfi.h"
#include "tracer/unwind/symtab.h"

struct tables {
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame, *debug_frame;
	struct symtab symtab;
	bool go;
	/* About how much memory they take. */
	size_t bytes;
};

/* Takes over @elf, which is @fd's. After this, @fd can be closed. */
struct tables *tables_read(Elf *elf, int fd, uint32_t pid);
void tables_free(struct tables *tables);

#endif
