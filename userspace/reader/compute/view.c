// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/view.h"

#include <stdlib.h>

#include "common/util.h"
#include "reader/compute/ledger.h"
#include "reader/compute/others.h"

const char *const entry_kind_names[] = {
	[ENTRY_OWN] = "own",
	[ENTRY_SUBTREE] = "subtree",
	[ENTRY_RETIRED] = "retired",
	[ENTRY_OVERFLOW] = "overflow",
};

/* One for each cgroup of the snapshot. */
struct node {
	bool selected;
	struct entry entry;
	/* The entry's named culprits, all of them. */
	struct account account;
	struct node *parent, *first_child, *next_sibling;
};

struct builder {
	struct view *view;
	const struct view_options *options;
	struct ledger ledger;
};

static uint64_t rank(const struct snapshot *snapshot,
		     const struct samples *samples, const struct order *order)
{
	const struct hist *hist = &samples->hists[order->metric];

	switch (order->key) {
	case BY_LOST:
		return lost_ns(snapshot, samples);
	case BY_RUNNABLE:
		return samples_runnable_ns(samples);
	case BY_COUNT:
		return hist->count;
	case BY_TOTAL:
		return hist->sum_ns;
	case BY_PERCENTILE:
		return hist_percentile(hist, order->permille).ns;
	default:
		return 0;
	}
}

static int worst_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = compare_u64(b->rank, a->rank);

	if (!order)
		order = strcmp(a->path, b->path);
	return order ? order : compare_u64(a->kind, b->kind);
}

static void add(const struct builder *b, struct node *node,
		const struct samples *samples)
{
	const struct cgroup *cgroup = node->entry.cgroup;

	account_add(&node->account, &node->entry.samples, &b->ledger, samples);
	node->entry.members += row_members(b->view->snapshot, samples,
					   cgroup && samples == &cgroup->own);
}

/* The view takes over the entry's samples. */
static void keep(const struct builder *b, struct node *node)
{
	struct view *view = b->view;
	struct entry *entry = &node->entry;
	const bool deep = view->tree && entry->depth > DEEP_LEVELS;

	account_settle(&node->account, &entry->samples, &b->ledger, entry->path,
		       entry->kind == ENTRY_SUBTREE);
	entry->unlisted_ns = account_list(&node->account, &entry->samples,
					  &b->ledger,
					  deep ? DEEP_CULPRITS : SIZE_MAX);
	if (samples_empty(&entry->samples)) {
		samples_free(&entry->samples);
		return;
	}
	entry->rank = rank(view->snapshot, &entry->samples, &b->options->order);
	*APPEND(view->entries, view->nr_entries) = *entry;
}

static void keep_copy(const struct builder *b, const struct entry *like,
		      enum entry_kind kind, const struct samples *samples)
{
	struct node node = {
		.entry = { kind, like->cgroup, like->path, like->depth },
	};

	add(b, &node, samples);
	keep(b, &node);
	free(node.account.debts);
}

static struct node *select_nodes(const struct snapshot *snapshot,
				 const struct view_options *options)
{
	struct node *nodes = xcalloc(snapshot->nr_cgroups, sizeof(*nodes));

	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];
		struct node *node = &nodes[i];

		if (options->only ? !subtrees_has_root(options->only, cgroup) :
				    cgroup != options->root) {
			if (!cgroup->parent)
				continue;
			node->parent =
				&nodes[cgroup_index(snapshot, cgroup->parent)];
			if (!node->parent->selected)
				continue;
		}
		node->selected = true;
		node->entry.cgroup = cgroup;
		node->entry.path = cgroup->path;
		node->entry.depth =
			node->parent ? node->parent->entry.depth + 1 : 0;
		if (options->tree || node->entry.depth >= options->max_depth)
			node->entry.kind = ENTRY_SUBTREE;
	}
	return nodes;
}

/* The node's descendants have been added to it already. */
static void finish_node(const struct builder *b, struct node *node)
{
	struct entry *entry = &node->entry;
	const struct cgroup *cgroup = entry->cgroup;
	const struct samples *overflow = &b->view->snapshot->overflow;
	const uint64_t max_depth = b->options->max_depth;
	const bool subtree = entry->kind == ENTRY_SUBTREE;
	struct node *heir = node->parent;

	if (heir && heir->entry.kind != ENTRY_SUBTREE)
		heir = NULL;
	add(b, node, &cgroup->own);
	entry->folded = add_saturating(entry->folded, cgroup->folded);
	if (subtree)
		add(b, node, &cgroup->retired);
	else
		keep_copy(b, entry, ENTRY_RETIRED, &cgroup->retired);
	if (subtree && !cgroup->parent)
		add(b, node, overflow);
	if (entry->depth < max_depth && !cgroup->parent)
		keep_copy(b,
			  &(struct entry){ .path = OVERFLOW_PATH, .depth = 1 },
			  ENTRY_OVERFLOW, overflow);

	if (entry->depth <= max_depth)
		keep(b, node);
	if (heir) {
		struct samples rest = entry->samples;

		/* Those go by way of the account. */
		rest.nr_culprits = 0;
		samples_add(&heir->entry.samples, &rest);
		heir->entry.members += entry->members;
		account_take(&heir->account, &node->account);
		heir->entry.folded =
			add_saturating(heir->entry.folded, entry->folded);
	}
	if (entry->depth > max_depth)
		samples_free(&entry->samples);
	free(node->account.debts);
}

/* Put each of the sorted entries after its parent; siblings keep their order. */
__attribute__((nonnull)) static void arrange_tree(struct view *view,
						  struct node *nodes)
{
	struct node overflow = { .parent = nodes };
	struct node *node = NULL;
	size_t nr = 0;

	for (size_t i = view->nr_entries; i--;) {
		const struct entry *entry = &view->entries[i];
		struct node *child =
			entry->cgroup ? &nodes[cgroup_index(view->snapshot,
							    entry->cgroup)] :
					&overflow;

		child->entry = *entry;
		if (child->parent) {
			child->next_sibling = child->parent->first_child;
			child->parent->first_child = child;
		} else {
			child->next_sibling = node;
			node = child;
		}
	}
	while (node) {
		view->entries[nr++] = node->entry;
		if (node->first_child) {
			node = node->first_child;
			continue;
		}
		while (node && !node->next_sibling)
			node = node->parent;
		if (node)
			node = node->next_sibling;
	}
}

void view_build(struct view *view, const struct snapshot *snapshot,
		const struct view_options *options)
{
	struct node *nodes = select_nodes(snapshot, options);
	struct builder b = { view, options };

	*view = (struct view){ snapshot, options->root, options->tree };
	ledger_open(&b.ledger, snapshot);
	view->only = options->only;
	if (view->only)
		view->peak =
			find_peak(snapshot, view->only->roots, view->only->nr);
	for (size_t i = snapshot->nr_cgroups; i--;)
		if (nodes[i].selected)
			finish_node(&b, &nodes[i]);
	ledger_close(&b.ledger);
	if (view->nr_entries)
		qsort(view->entries, view->nr_entries, sizeof(*view->entries),
		      worst_first);
	if (options->tree)
		arrange_tree(view, nodes);
	free(nodes);
}

void view_free(struct view *view)
{
	for (size_t i = 0; i < view->nr_entries; i++) {
		/* Their paths are the snapshot's. */
		view->entries[i].samples.nr_culprits = 0;
		samples_free(&view->entries[i].samples);
	}
	free(view->entries);
}

struct samples subtree_samples(const struct snapshot *snapshot,
			       const struct cgroup *root)
{
	struct samples samples = { 0 };
	struct view view;

	view_build(&view, snapshot, &(struct view_options){ .root = root });
	if (view.nr_entries)
		samples_add(&samples, &view.entries->samples);
	view_free(&view);
	return samples;
}
