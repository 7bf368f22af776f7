/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file's names, by address. */
#ifndef LOCKSTAT_TRACER_UNWIND_SYMTAB_H
#define LOCKSTAT_TRACER_UNWIND_SYMTAB_H

#include "tracer/recording/model.h"

struct symtab {
	struct symtab_entry *entries;
	char *names;
	/* @bytes is the memory that both take. */
	size_t nr, bytes;
};

/* Also takes the names in a debug file that @pid, or we, have installed. */
void symtab_read_elf(struct symtab *symtab, int fd, uint32_t pid);
void symtab_free(struct symtab *symtab);
/* Sets @symbol's name, offset and size from its address, if a name covers it. */
void symtab_name(const struct symtab *symtab, struct symbol *symbol);
/* The address of the global symbol @name, or 0. It goes through them all. */
uint64_t symtab_address_of(const struct symtab *symtab, const char *name);

#endif
