// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/symtab.h"

#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#if __has_include(<libiberty/demangle.h>)
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "tracer/files.h"
#include "tracer/map.h"

#define BUILD_ID_MAX 64
#define NAMES_MAX_BYTES (1 << 30)
/* How many symbols may lie within a larger one before that is missed. */
#define NESTED_MAX 4

struct symtab_entry {
	uint64_t start;
	uint32_t size;
	/* An offset in the names. */
	uint32_t name : 31, local : 1;
};

struct module_source {
	Elf *elf;
	uint32_t pid;
};

/* Of several names for one address, the one that people know comes last. */
static int compare_entries(const void *a, const void *b, void *names)
{
	const struct symtab_entry *x = a, *y = b;
	const char *x_name = (char *)names + x->name;
	const char *y_name = (char *)names + y->name;

	return compare_u64(x->start, y->start)				     ?:
		       y->local - x->local				     ?:
		       compare_u64(strspn(y_name, "_"), strspn(x_name, "_")) ?:
		       compare_u64(strlen(y_name), strlen(x_name))	     ?:
		       strcmp(y_name, x_name);
}

static int give_elf(Dwfl_Module *module, void **data, const char *name,
		    Dwarf_Addr base, char **path, Elf **elf)
{
	struct module_source *source = *data;

	*elf = source->elf;
	source->elf = NULL;
	return -1;
}

/*
 * By build id alone. libdw's own search would open whatever path the file
 * names, and could ask a server in the middle of a recording.
 */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name,
			   Dwarf_Addr base, const char *file, const char *link,
			   GElf_Word crc, char **found)
{
	const struct module_source *source = *data;
	char hex[2 * BUILD_ID_MAX + 1], *path;
	const unsigned char *id;
	GElf_Addr address;
	int fd, size = dwfl_module_build_id(module, &id, &address);

	if (size < 2 || size > BUILD_ID_MAX)
		return -1;
	for (int i = 0; i < size; i++)
		sprintf(hex + 2 * i, "%02x", id[i]);
	path = xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", hex,
			 hex + 2);
	fd = open_regular(find_in_root(source->pid, path));
	if (fd < 0)
		fd = open_regular(find_in_root(0, path));
	free(path);
	return fd;
}

static void add_module(struct symtab *symtab, Dwfl_Module *module)
{
	const int nr = dwfl_module_getsymtab(module);
	FILE *names = open_memstream(&symtab->names, &symtab->bytes);
	Dwarf_Addr bias = 0;
	size_t used = 0;

	if (!names)
		out_of_memory();
	dwfl_module_getelf(module, &bias);
	for (int i = 1; i < nr && used < NAMES_MAX_BYTES; i++) {
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym sym;
		const char *name = dwfl_module_getsym_info(
			module, i, &sym, &address, &section, NULL, NULL);

		if (!name || !*name || !sym.st_size || section == SHN_UNDEF ||
		    GELF_ST_TYPE(sym.st_info) == STT_TLS)
			continue;
		*APPEND(symtab->entries, symtab->nr) = (struct symtab_entry){
			.start = address - bias,
			.size = min_u64(sym.st_size, UINT32_MAX),
			.name = used,
			.local = GELF_ST_BIND(sym.st_info) == STB_LOCAL,
		};
		used += fwrite(name, 1, strlen(name) + 1, names);
	}
	if (ferror(names) || fclose(names))
		out_of_memory();
	symtab->bytes += symtab->nr * sizeof(*symtab->entries);
}

void symtab_read_elf(struct symtab *symtab, int fd, uint32_t pid)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = give_elf,
		.find_debuginfo = find_debug_file,
	};
	/* Not mapped: its owner could then kill us by truncating it. */
	struct module_source source = { elf_begin(fd, ELF_C_READ, NULL), pid };
	Dwfl *dwfl = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl ? dwfl_report_module(dwfl, "", 0, 1) : NULL;
	void **data;

	if (module && source.elf) {
		dwfl_report_end(dwfl, NULL, NULL);
		dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL,
				 NULL);
		*data = &source;
		add_module(symtab, module);
	}
	dwfl_end(dwfl);
	elf_end(source.elf);
	if (symtab->nr)
		qsort_r(symtab->entries, symtab->nr, sizeof(*symtab->entries),
			compare_entries, symtab->names);
}

void symtab_free(struct symtab *symtab)
{
	free(symtab->entries);
	free(symtab->names);
}

/* The result outlasts the table. */
static const char *readable_name(const char *mangled)
{
	static struct map names;
	const char **name =
		map_get(&names, mangled, strcspn(mangled, "@"), sizeof(*name));

	/* Rust first: its older names are valid C++ too, with a hash at the end. */
	if (!*name)
		*name = rust_demangle(map_key(name), DMGL_NO_OPTS) ?:
				cplus_demangle_v3(map_key(name), DMGL_NO_OPTS) ?:
				map_key(name);
	return *name;
}

void symtab_name(const struct symtab *symtab, struct symbol *symbol)
{
	size_t low = 0, high = symtab->nr;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (symtab->entries[middle].start <= symbol->address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i && low - i < NESTED_MAX; i--) {
		const struct symtab_entry *entry = &symtab->entries[i - 1];
		const uint64_t offset = symbol->address - entry->start;

		if (offset < entry->size) {
			symbol->name =
				readable_name(symtab->names + entry->name);
			symbol->offset = offset;
			symbol->size = entry->size;
			return;
		}
	}
}

uint64_t symtab_address_of(const struct symtab *symtab, const char *name)
{
	/* From the end, since data follows code, and is what callers look for. */
	for (size_t i = symtab->nr; i--;) {
		const struct symtab_entry *entry = &symtab->entries[i];
		const char *rest =
			skip_prefix(symtab->names + entry->name, name);

		if (rest && (!*rest || *rest == '@') && !entry->local)
			return entry->start;
	}
	return 0;
}
