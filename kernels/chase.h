/*
 * A forest of lists or binary trees, scattered over many blocks. Host and device run the same code on it. A walker
 * compares each pointer before it follows it, so a wrong one is a finding and no fault.
 */
#ifndef SVMSOAK_CHASE_H
#define SVMSOAK_CHASE_H

#ifndef __OPENCL_VERSION__
#include "kernels/receipt.h"
#endif

#define CHASE_DEEPEST 16
#define NO_NODE 0xFFFFFFFFU

struct node {
	u64 value;
	GLOBAL struct node *links[2];
};

/* The directory has one for each block, and is the only memory that the kernel is given. */
struct directory_entry {
	GLOBAL struct node *nodes;
};

struct generation {
	u64 key;
	u32 is_mirrored; /* left and right have changed places */
	u32 canary_node; /* holds a wrong value on purpose; only the side that writes it is told */
};

struct forest {
	struct generation before; /* what a walk must find */
	struct generation after;  /* what it leaves */
	u32 walks;                /* or else builds */
	u32 changes;
	u32 is_tree;
	u32 roots;
	u32 nodes_per_root;
	u32 blocks;
	/* Node n is in slot (first + n * step) modulo their number, and the slots go through the blocks in turn. */
	u32 first;
	u32 step;
};

static inline u32 chase_slot(struct forest forest, u32 node)
{
	return (u32)((forest.first + (u64)node * forest.step) % (forest.roots * forest.nodes_per_root));
}

static inline GLOBAL struct node *chase_address(GLOBAL const struct directory_entry *directory, struct forest forest,
						u32 node)
{
	const u32 slot = chase_slot(forest, node);
	return node == NO_NODE ? 0 : directory[slot % forest.blocks].nodes + slot / forest.blocks;
}

/* A host that reaches blocks only by copy has them at other addresses: `host_copies`. */
static inline GLOBAL struct node *chase_follow(GLOBAL struct node *pointer,
					       GLOBAL const struct directory_entry *directory,
					       GLOBAL const struct directory_entry *host_copies, struct forest forest,
					       u32 node)
{
	const u32 block = chase_slot(forest, node) % forest.blocks;
	return host_copies ? host_copies[block].nodes + (pointer - directory[block].nodes) : pointer;
}

static inline u32 chase_child(struct forest forest, struct generation generation, u32 node, u32 link)
{
	const u32 rank = node % forest.nodes_per_root;
	const u32 side = link ^ generation.is_mirrored;
	const u32 child = forest.is_tree ? 2 * rank + 1 + side : rank + 1;
	return child < forest.nodes_per_root && (forest.is_tree || side == 0) ? node - rank + child : NO_NODE;
}

static inline u64 chase_value(struct generation generation, u32 node)
{
	return stream_word(generation.key, node) ^ (node == generation.canary_node);
}

/* A mismatch's offset counts three words to a node. */
static inline bool chase_word_is(GLOBAL struct receipt *receipt, u32 node, u32 word, u64 expected, u64 actual)
{
	if (actual != expected)
		receipt_note(receipt, ((u64)node * 3 + word) * 8, expected, actual);
	return actual == expected;
}

static inline void chase_build(GLOBAL const struct directory_entry *directory,
			       GLOBAL const struct directory_entry *host_copies, struct forest forest, u32 root)
{
	for (u32 node = root * forest.nodes_per_root; node < (root + 1) * forest.nodes_per_root; node++) {
		GLOBAL struct node *place =
			chase_follow(chase_address(directory, forest, node), directory, host_copies, forest, node);
		place->value = chase_value(forest.after, node);
		for (u32 link = 0; link < 2; link++)
			place->links[link] =
				chase_address(directory, forest, chase_child(forest, forest.after, node, link));
	}
}

static inline void chase_walk(GLOBAL const struct directory_entry *directory,
			      GLOBAL const struct directory_entry *host_copies, struct forest forest, u32 root,
			      GLOBAL struct receipt *receipt)
{
	u32 nodes[CHASE_DEEPEST];
	GLOBAL struct node *pointers[CHASE_DEEPEST];
	nodes[0] = root * forest.nodes_per_root;
	pointers[0] = chase_address(directory, forest, nodes[0]);
	u32 visited = 0;
	for (u32 depth = 1; depth > 0 && visited < forest.nodes_per_root; visited++) {
		const u32 node = nodes[--depth];
		GLOBAL struct node *place = chase_follow(pointers[depth], directory, host_copies, forest, node);
		const struct node found = *place;
		chase_word_is(receipt, node, 0, chase_value(forest.before, node), found.value);
		for (u32 link = 0; link < 2; link++) {
			const u32 child = chase_child(forest, forest.before, node, link);
			if (chase_word_is(receipt, node, 1 + link, (uintptr_t)chase_address(directory, forest, child),
					  (uintptr_t)found.links[link]) &&
			    found.links[link]) {
				nodes[depth] = child;
				pointers[depth++] = found.links[link];
			}
		}
		if (forest.changes) {
			place->value = chase_value(forest.after, node);
			place->links[0] = found.links[1];
			place->links[1] = found.links[0];
		}
	}
	chase_word_is(receipt, forest.roots * forest.nodes_per_root + root, 0, forest.nodes_per_root, visited);
}

static inline void chase_root(GLOBAL const struct directory_entry *directory,
			      GLOBAL const struct directory_entry *host_copies, struct forest forest, u32 root,
			      GLOBAL struct receipt *receipt)
{
	if (root >= forest.roots)
		return;
	if (forest.walks)
		chase_walk(directory, host_copies, forest, root, receipt);
	else
		chase_build(directory, host_copies, forest, root);
}

#endif
