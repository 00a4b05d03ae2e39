/* Version 1 of the Galaxy API, which serves roles. */
#include "base/convert.h"
#include "base/json.h"
#include "galaxy/fetch.h"

#include <string.h>

#define PUBLIC_SERVER "https://galaxy.ansible.com"
#define MAX_PAGES 200

static const struct value *get_json(struct installer *installer, const char *url)
{
	struct str body;
	struct value *answer;

	if (installer->options->verbose)
		installer_say(installer, "- asking %s", url_shown(installer->arena, url));
	if (!installer_get(installer, url, false, &body))
		return NULL;
	answer = value_in(installer->arena, json_parse(body, NULL, false, installer->error));
	if (value_is(answer, V_MAP))
		return answer;
	error_format(installer->error, ERROR_GENERAL, NO_LOC,
	             "%s does not answer as a Galaxy server", url_shown(installer->arena, url));
	return NULL;
}

static const char *resolve(struct installer *installer, const char *base, const char *link)
{
	struct url url;

	return url_parse(installer->arena, base, link, &url, installer->error) ? url.whole : NULL;
}

/* The server's URL may or may not include its /api. */
static bool find_api(struct installer *installer)
{
	const char *server =
		installer->options->server ? installer->options->server : PUBLIC_SERVER;
	struct str base = str_trim_right(str_c(server), "/");
	bool has_api = str_has_suffix(base, "/api") || str_contains(base, "/api/");
	const char *root =
		arena_printf(installer->arena, "%.*s%s/", STR_FMT(base), has_api ? "" : "/api");
	const struct value *answer = get_json(installer, root);
	struct str path = value_str(map_get(map_get(answer, "available_versions"), "v1"));

	if (!answer)
		return false;
	if (path.len == 0)
		return error_set(installer->error,
		                 "%s serves no roles: it lacks version 1 of the API",
		                 url_shown(installer->arena, root));
	installer->api = resolve(
		installer, root,
		arena_printf(installer->arena, "%.*s/", STR_FMT(str_trim_right(path, "/"))));
	return installer->api;
}

static const struct value *look_up(struct installer *installer, const char *source)
{
	struct arena *arena = installer->arena;
	const char *dot = strrchr(source, '.');
	const struct value *answer, *found;

	if (!dot) {
		error_format(installer->error, ERROR_GENERAL, NO_LOC,
		             "'%s' is not OWNER.ROLE, a URL or an archive", source);
		return NULL;
	}
	if (!installer->options->server && installer->options->avoid_public_server) {
		error_format(installer->error, ERROR_UNSUPPORTED, NO_LOC,
		             "server_list is not supported");
		error_hint(installer->error, "name the server with -s");
		return NULL;
	}
	if (!installer->api && !find_api(installer))
		return NULL;
	answer = get_json(
		installer,
		arena_printf(arena, "%sroles/?owner__username=%s&name=%s", installer->api,
	                     url_encode(arena, (struct str){ source, (size_t)(dot - source) }),
	                     url_encode(arena, str_c(dot + 1))));
	found = list_at(map_get(answer, "results"), 0);
	if (answer && !map_get(found, "id")) {
		error_format(installer->error, ERROR_GENERAL, NO_LOC, "%s was not found on %s",
		             source, url_shown(arena, installer->api));
		return NULL;
	}
	return found;
}

static const struct value *list_versions(struct installer *installer, const struct value *role)
{
	struct arena *arena = installer->arena;
	struct value *versions = value_in(arena, value_list());
	const char *url =
		arena_printf(arena, "%sroles/%s/versions/?page_size=50", installer->api,
	                     url_encode(arena, str_c(value_text(arena, map_get(role, "id")))));

	for (int pages = 0; pages < MAX_PAGES; pages++) {
		const struct value *page = get_json(installer, url);
		const char *next =
			value_c(map_get(page, map_get(page, "next_link") ? "next_link" : "next"));

		if (!page)
			return NULL;
		LIST_EACH (version, map_get(page, "results"))
			if (value_c(map_get(version, "name")))
				list_push(versions, value_retain(version));
		if (!next || !*next)
			return versions;
		if (!(url = resolve(installer, url, next)))
			return NULL;
	}
	error_format(installer->error, ERROR_GENERAL, NO_LOC,
	             "the server lists more than %d pages of versions", MAX_PAGES);
	return NULL;
}

static const char *name_of(const struct value *version)
{
	return value_c(map_get(version, "name"));
}

static bool is_later(const char *version, const char *other)
{
	return strverscmp(version + (*version == 'v'), other + (*other == 'v')) > 0;
}

/* The one that is asked for, or else the latest. NULL if there is none such. */
static const struct value *choose(const struct value *versions, const char *wanted)
{
	const struct value *best = NULL;

	LIST_EACH (version, versions)
		if (wanted ? strcmp(name_of(version), wanted) == 0
		           : !best || is_later(name_of(version), name_of(best)))
			best = version;
	return best;
}

static void fail_version(struct installer *installer, const struct requirement *role,
                         const struct value *versions)
{
	struct buf *names = arena_buf(installer->arena);

	LIST_EACH (version, versions)
		buf_printf(names, "%s%s", names->len ? ", " : "", name_of(version));
	error_format(installer->error, ERROR_GENERAL, NO_LOC, "%s has no version %s", role->source,
	             role->version);
	error_hint(installer->error, "the server has %s", buf_c(names));
}

const char *server_find_role(struct installer *installer, struct requirement *role)
{
	struct arena *arena = installer->arena;
	const struct value *found = look_up(installer, role->source);
	const struct value *versions = found ? list_versions(installer, found) : NULL;
	const struct value *chosen = choose(versions, role->version);
	const char *branch = value_c(map_get(found, "github_branch"));
	struct str user = value_str(map_get(found, "github_user"));
	struct str repository = value_str(map_get(found, "github_repo"));

	if (!versions)
		return NULL;
	branch = branch && *branch ? branch : "master";
	if (!chosen && list_len(versions) > 0 && role->version &&
	    strcmp(role->version, branch) != 0) {
		fail_version(installer, role, versions);
		return NULL;
	}
	if (!role->version)
		role->version = chosen ? name_of(chosen) : branch;
	if (value_str(map_get(chosen, "download_url")).len > 0)
		return resolve(installer, installer->api, value_c(map_get(chosen, "download_url")));
	if (user.len == 0 || repository.len == 0) {
		error_format(installer->error, ERROR_GENERAL, NO_LOC,
		             "the server does not say where to get %s", role->source);
		return NULL;
	}
	return arena_printf(arena, "https://github.com/%s/%s/archive/%s.tar.gz",
	                    url_encode(arena, user), url_encode(arena, repository),
	                    url_encode(arena, str_c(role->version)));
}
