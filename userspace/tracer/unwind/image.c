// SPDX-License-Identifier: GPL-2.0
/*
 * All that is needed of a file is read at once, and the file is closed: a long
 * recording must not keep a deleted file or a dead container's mount alive.
 *
 * What has been learnt about an address is small, and is kept. The tables that it
 * came from are large. Past a limit the least used go, to be read again when a
 * new address turns up, but never for more than a small part of the time.
 */
#include "tracer/unwind/image.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "tracer/map.h"
#include "tracer/unwind/tables.h"

/* Reading again may take a hundredth of the time, and save up for a minute. */
#define REREAD_REST 100
#define REREAD_SAVINGS_NS (60 * NSEC_PER_SEC)

struct image {
	const char *path;
	bool is_elf, go;
	GElf_Phdr *segments;
	size_t nr_segments;
	/* NULL if they have been let go. */
	struct tables *tables;
	uint64_t last_use;
	/* By address: struct spot; struct symbol, for locks; and each word's lock. */
	struct map spots, locks, words;
	bool has_pending, has_late_names;
};

/* By path and contents, so that containers of one image share them. */
static struct map images;
/* By path and inode: the image last found there, for processes that are gone. */
static struct map last_seen;

static size_t table_bytes, table_limit = SIZE_MAX;
static uint64_t nr_uses, reread_paid_ns;

void images_limit(size_t bytes)
{
	table_limit = bytes;
}

static void read_segments(struct image *image, Elf *elf)
{
	GElf_Phdr header;
	size_t nr = 0;

	elf_getphdrnum(elf, &nr);
	for (size_t i = 0; i < nr; i++)
		if (gelf_getphdr(elf, (int)i, &header) &&
		    header.p_type == PT_LOAD)
			*APPEND(image->segments, image->nr_segments) = header;
}

/* Comes before a read, so the tables last read stay even if they are too large. */
static void shed_tables(void)
{
	while (table_bytes > table_limit) {
		struct image *oldest = NULL;

		for (size_t i = 0; i < images.nr; i++) {
			struct image *image = images.values[i];

			if (image->tables &&
			    (!oldest || image->last_use < oldest->last_use))
				oldest = image;
		}
		if (!oldest)
			return;
		table_bytes -= oldest->tables->bytes;
		tables_free(oldest->tables);
		oldest->tables = NULL;
	}
}

static void fill_spot(const struct tables *tables, struct spot *spot)
{
	const uint64_t address = spot->symbol.address;

	symtab_name(&tables->symtab, &spot->symbol);
	frame_rules_find(&spot->rules, tables->eh_frame, address);
	if (!spot->rules.known)
		frame_rules_find(&spot->rules, tables->debug_frame, address);
	spot->pending = false;
}

static void read_tables(struct image *image, Elf *elf, int fd, uint32_t pid)
{
	shed_tables();
	image->tables = tables_read(elf, fd, pid);
	image->go = image->tables->go;
	image->last_use = ++nr_uses;
	table_bytes += image->tables->bytes;

	for (size_t i = 0; image->has_pending && i < image->spots.nr; i++) {
		struct spot *spot = image->spots.values[i];

		if (spot->pending)
			fill_spot(image->tables, spot);
	}
	image->has_late_names |= image->has_pending;
	image->has_pending = false;
}

/* The key is @path and its NUL, and then @id. */
static void *get_by_path(struct map *map, const char *path, const void *id,
			 size_t id_size, size_t value_size)
{
	const size_t len = strlen(path) + 1;
	char *key = xcalloc(1, len + id_size);
	void *value;

	memcpy(key, path, len);
	memcpy(key + len, id, id_size);
	value = map_get(map, key, len + id_size, value_size);
	free(key);
	return value;
}

static struct image *intern(const char *path, const void *id, size_t id_size)
{
	struct image *image =
		get_by_path(&images, path, id, id_size, sizeof(*image));

	image->path = map_key(image);
	return image;
}

/* Also reads the tables, if the image is new or is @wanted. */
static struct image *load(const char *path, int fd, uint32_t pid,
			  const struct image *wanted)
{
	struct {
		uint64_t size, inode, modified_s, modified_ns;
		uint8_t build_id[32];
	} id = { 0 };
	struct image *image;
	const void *bits;
	struct stat st;
	ssize_t size;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (elf_kind(elf) != ELF_K_ELF || fstat(fd, &st)) {
		elf_end(elf);
		return intern(path, "", 0);
	}
	id.size = st.st_size;
	size = dwelf_elf_gnu_build_id(elf, &bits);
	if (size > 0) {
		memcpy(id.build_id, bits, min_u64(size, sizeof(id.build_id)));
	} else {
		id.inode = st.st_ino;
		id.modified_s = st.st_mtim.tv_sec;
		id.modified_ns = st.st_mtim.tv_nsec;
	}

	image = intern(path, &id, sizeof(id));
	if (!image->is_elf)
		read_segments(image, elf);
	if (!image->is_elf || image == wanted)
		read_tables(image, elf, fd, pid);
	else
		elf_end(elf);
	image->is_elf = true;
	return image;
}

struct image *image_get(struct origin origin)
{
	const struct region *region = origin.region;
	/* 32-bit programs have another vDSO. */
	const uint64_t id[] = { region->device, region->inode,
				region_is_vdso(region) &&
					region->start <= UINT32_MAX };
	struct image **last = get_by_path(&last_seen, region->path, id,
					  sizeof(id), sizeof(void *));
	const int fd = origin_open(origin);

	if (fd >= 0) {
		*last = load(region->path, fd, origin.pid, NULL);
		close(fd);
	}
	return *last ?: intern(region->path, "", 0);
}

/* NULL if they cannot be had now. */
static const struct tables *tables_of(struct image *image, struct origin origin)
{
	const uint64_t now = image->tables ? 0 : monotonic_ns();
	int fd;

	image->last_use = ++nr_uses;
	if (image->tables || !image->is_elf || reread_paid_ns > now)
		return image->tables;

	fd = origin_open(origin);
	if (fd >= 0) {
		load(image->path, fd, origin.pid, image);
		close(fd);
	}
	reread_paid_ns = max_u64(reread_paid_ns,
				 sub_saturating(now, REREAD_SAVINGS_NS)) +
			 (monotonic_ns() - now) * REREAD_REST;
	return image->tables;
}

uint64_t image_bias(const struct image *image, const struct region *region)
{
	const uint64_t end = region->offset + (region->end - region->start);

	for (size_t i = 0; i < image->nr_segments; i++) {
		const GElf_Phdr *segment = &image->segments[i];

		if (segment->p_flags & PF_X && segment->p_offset < end &&
		    segment->p_offset + segment->p_filesz > region->offset)
			return region->start - region->offset +
			       segment->p_offset - segment->p_vaddr;
	}
	return region->start - region->offset;
}

const struct spot *image_spot(struct image *image, struct origin origin,
			      uint64_t address)
{
	struct spot *spot = MAP_GET(&image->spots, address, struct spot);
	const struct tables *tables;

	if (spot->symbol.name && !spot->pending)
		return spot;
	tables = tables_of(image, origin);
	if (!spot->symbol.name) {
		spot->symbol = (struct symbol){ SYMBOL_CODE, "", image->path,
						address };
		spot->pending = image->is_elf;
	}
	if (tables && spot->pending)
		fill_spot(tables, spot);
	image->has_pending |= spot->pending;
	return spot;
}

void images_rename(struct writer *writer)
{
	for (size_t i = 0; i < images.nr; i++) {
		struct image *image = images.values[i];

		for (size_t s = 0; image->has_late_names && s < image->spots.nr;
		     s++) {
			const struct spot *spot = image->spots.values[s];

			writer_rename(writer, &spot->symbol);
		}
		image->has_late_names = false;
	}
}

static bool holds_data(const struct image *image, uint64_t address)
{
	for (size_t i = 0; i < image->nr_segments; i++) {
		const GElf_Phdr *segment = &image->segments[i];

		if (segment->p_flags & PF_W &&
		    address - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}

static const struct symbol *
find_lock(struct image *image, const struct tables *tables, uint64_t address)
{
	struct symbol symbol = { SYMBOL_DATA, "", image->path, address }, *kept;
	uint64_t slack = address - LOCK_ALIGN(address);

	symtab_name(&tables->symtab, &symbol);
	if (*symbol.name) {
		slack = symbol.size <= ONE_LOCK_BYTES ?
				symbol.offset :
				min_u64(slack, symbol.offset);
		symbol.offset -= slack;
	}
	symbol.address -= slack;
	kept = MAP_GET(&image->locks, symbol.address, struct symbol);
	if (!kept->name)
		*kept = symbol;
	return kept;
}

const struct symbol *image_lock(struct image *image, struct origin origin,
				uint64_t address)
{
	const struct tables *tables;
	const struct symbol **lock;

	if (!holds_data(image, address))
		return NULL;
	lock = MAP_GET(&image->words, address, const struct symbol *);
	if (!*lock && (tables = tables_of(image, origin)))
		*lock = find_lock(image, tables, address);
	return *lock;
}

uint64_t image_address_of(struct image *image, struct origin origin,
			  const char *name)
{
	const struct tables *tables = tables_of(image, origin);

	return tables ? symtab_address_of(&tables->symtab, name) : 0;
}

bool image_is_go(const struct image *image)
{
	return image->go;
}
