// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/tables.h"

#include <gelf.h>
#include <stdlib.h>

/* The size of all the sections whose names start so. */
static uint64_t sections_size(Elf *elf, const char *prefix)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	uint64_t size = 0;
	size_t names;

	while (!elf_getshdrstrndx(elf, &names) &&
	       (section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, &header))
		if (skip_prefix(elf_strptr(elf, names, header.sh_name) ?: "",
				prefix))
			size += min_u64(header.sh_size, UINT32_MAX);
	return size;
}

struct tables *tables_read(Elf *elf, int fd, uint32_t pid)
{
	/* What libelf and libdw keep, however small the file. */
	const size_t overhead = 16 << 10;
	struct tables *tables = xcalloc(1, sizeof(*tables));

	tables->elf = elf;
	tables->go = sections_size(elf, ".go.buildinfo") ||
		     sections_size(elf, ".gopclntab");
	/* First, since it takes more memory while it is read than afterwards. */
	symtab_read_elf(&tables->symtab, fd, pid);
	tables->eh_frame = dwarf_getcfi_elf(elf);
	tables->bytes = overhead + tables->symtab.bytes +
			sections_size(elf, ".eh_frame");

	/* This reads all the debugging data. Go has frame pointers instead. */
	if (!tables->go && sections_size(elf, ".debug_frame")) {
		tables->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
		tables->debug_frame = dwarf_getcfi(tables->dwarf);
		tables->bytes += sections_size(elf, ".debug_");
	}
	elf_cntl(elf, ELF_C_FDDONE);
	return tables;
}

void tables_free(struct tables *tables)
{
	symtab_free(&tables->symtab);
	dwarf_cfi_end(tables->eh_frame);
	dwarf_end(tables->dwarf);
	elf_end(tables->elf);
	free(tables);
}
