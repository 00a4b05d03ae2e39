/* The tree of the paths that planned changes touch. */
#include "base/path.h"
#include "target/simulation/host.h"

#include <stdlib.h>

/* As in Linux. */
#define MAX_LINKS 40
/* What distributions keep in /etc/skel. */
#define SKELETON ".bash_logout,.bash_profile,.bashrc,.config,.local,.profile,.zshrc"

static void free_children(struct node *node)
{
	VEC_EACH (struct node, child, &node->children) {
		node_clear(child);
		free(child->name);
		free(child);
	}
	vec_free(&node->children);
	table_free(&node->by_name, NULL);
}

void node_clear(struct node *node)
{
	free_children(node);
	value_release(node->content);
	value_release(node->checksum);
	value_release(node->link_target);
	*node = (struct node){ .name = node->name, .uid = NO_ID, .gid = NO_ID };
}

bool node_is_planned(const struct node *node)
{
	return node && (node->state != NODE_AS_IS || node->is_unknown || node->mode ||
	                node->uid != NO_ID || node->gid != NO_ID);
}

bool place_is_planned(const struct place *place)
{
	return place->redirected || place->is_hidden || node_is_planned(place->node);
}

const char *planned_path(struct target *target, const char *path)
{
	const char *absolute = target_absolute(target, path, &(struct error){ 0 });

	return path_normalize(target->arena, absolute ? absolute : path);
}

static const char *beyond_link(struct arena *arena, const struct node *link, struct str parent,
                               struct str rest)
{
	const char *directory = arena_printf(arena, "%.*s/", STR_FMT(parent));
	const char *target = path_join(arena, directory, value_c(link->link_target));

	return path_normalize(arena, arena_printf(arena, "%s/%.*s", target, STR_FMT(rest)));
}

struct place place_find(const struct simulation *simulation, const char *path)
{
	struct place place = { &simulation->host->root };
	struct str rest = str_trim_left(str_c(path), "/"), name;

	while (rest.len > 0 && str_next_field(&rest, '/', &name)) {
		const struct node *parent = place.node;

		place.is_below_unknown |=
			parent &&
			(parent->is_unknown || (parent->is_home && str_in_words(name, SKELETON)));
		if (parent && parent->state == NODE_MADE) {
			place.is_hidden = true;
			place.ancestor = parent;
			place.missing = 0;
		}
		place.node = parent ? table_get(&parent->by_name, name) : NULL;
		if (place.node && place.node->state == NODE_REMOVED)
			place.is_hidden = true;
		place.missing += place.is_hidden;
		if (place.node && place.node->link_target && rest.len > 0) {
			struct str directory = { path, (size_t)(name.ptr - path - 1) };

			return (struct place){ .redirected =
				                       beyond_link(simulation->arena, place.node,
				                                   directory, rest) };
		}
	}
	return place;
}

struct node *node_at(struct simulation *simulation, const char *path)
{
	struct node *node = &simulation->host->root;
	struct str rest, name;

	for (unsigned links = 0; links < MAX_LINKS; links++) {
		const char *redirected = place_find(simulation, path).redirected;

		if (!redirected)
			break;
		path = redirected;
	}
	simulation->host->has_changes = true;
	for (rest = str_trim_left(str_c(path), "/");
	     rest.len > 0 && str_next_field(&rest, '/', &name);) {
		struct node *child = table_get(&node->by_name, name);

		if (!child) {
			child = xcalloc(1, sizeof(*child));
			child->name = xstrdup(arena_dup(simulation->arena, name));
			node_clear(child);
			table_put(&node->by_name, name, child);
			vec_push(&node->children, child);
		}
		node = child;
	}
	return node;
}
