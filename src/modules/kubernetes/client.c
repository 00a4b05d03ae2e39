#include "modules/kubernetes/client.h"

#include "base/json.h"
#include "modules/kubernetes/secrets.h"

#include <string.h>

#define PAGE_SIZE 250

bool kube_open(struct call *call, struct kube *out)
{
	*out = (struct kube){ call, .discovered = value_in(call->arena, value_map()) };
	return kube_access(call, &out->access);
}

/* The server reads an apply's JSON as YAML, which forbids surrogates and some raw characters. */
static struct str encode_body(struct arena *arena, const struct value *body)
{
	struct buf *json = arena_buf(arena), *out = arena_buf(arena);

	json_write(json, body, &(struct json_style){ .keep_unicode = true });
	for (size_t i = 0; i < json->len; i++) {
		const unsigned char *c = (const unsigned char *)json->ptr + i;

		if (c[0] == 0x7f) {
			buf_add_c(out, "\\u007f");
		} else if (c[0] == 0xc2 && (c[1] & 0xc0) == 0x80) {
			buf_printf(out, "\\u%04x", c[1]);
			i++;
		} else if ((c[0] == 0xe2 || c[0] == 0xef) && i + 2 < json->len) {
			buf_printf(out, "\\u%04x",
			           (c[0] & 0xfU) << 12 | (c[1] & 0x3fU) << 6 | (c[2] & 0x3fU));
			i += 2;
		} else {
			buf_add_char(out, (char)c[0]);
		}
	}
	return buf_str(out);
}

static bool fail_with_reply(struct kube *kube, const struct kube_request *request,
                            const struct http_response *response, const struct value *status)
{
	struct call *call = kube->call;
	struct str message = value_str(map_get(status, "message"));

	if (!message.len)
		message = str_trim(str_slice(response->body, 0, 200));
	call_fail(call, "%s answered %d%s%s: %.*s", url_shown(call->arena, kube->access.url),
	          response->status, *response->reason ? " " : "", response->reason,
	          STR_FMT(kube_mask_message(call->arena, request->body, message)));
	if (response->status == 401)
		error_hint(call->error, "the server does not accept the token or certificate");
	return false;
}

bool kube_send(struct kube *kube, const struct kube_request *request, struct value **reply)
{
	struct call *call = kube->call;
	struct http_request http = kube->access;
	struct http_response response;
	struct error ignored;
	struct value *data;
	bool answered;

	*reply = NULL;
	http.method = request->method ? request->method : "GET";
	http.url = arena_printf(call->arena, "%s%s", http.url, request->path);
	if (map_len(request->query))
		http.url = url_with_query(call->arena, http.url, request->query);
	http_set_header(call->arena, &http, "Accept", "application/json");
	if (request->body) {
		http.body = encode_body(call->arena, request->body);
		http_set_header(call->arena, &http, "Content-Type",
		                request->content_type ? request->content_type : "application/json");
	}
	answered = host_send(call, &http, &response);
	kube->status = response.status;
	kube->transient = (answered || (response.problem && !response.final)) &&
	                  http_is_transient(http.method, &response);
	if (!answered)
		return false;
	if (response.status == 404 && request->may_be_missing)
		return true;
	data = value_in(call->arena, json_parse(response.body, NULL, false, &ignored));
	if (!http_succeeded(&response))
		return fail_with_reply(kube, request, &response, data);
	if (!value_is(data, V_MAP))
		return call_fail(call, "%s is not a Kubernetes API: its reply is no JSON object",
		                 url_shown(call->arena, http.url));
	if (request->body && http_header(response.headers, "Warning"))
		result_warn(call, "the API server warns: %s",
		            http_header(response.headers, "Warning"));
	*reply = data;
	return true;
}

static const char *version_path(struct arena *arena, const char *api_version)
{
	struct str group, version;

	if (!str_split(str_c(api_version), '/', &group, &version))
		return arena_printf(arena, "/api/%s", url_encode(arena, group));
	return arena_printf(arena, "/apis/%s/%s", url_encode(arena, group),
	                    url_encode(arena, version));
}

static const struct kube_kind *match_kind(struct arena *arena, const struct value *resources,
                                          const char *api_version, const char *name)
{
	LIST_EACH (resource, map_get(resources, "resources")) {
		const char *plural = data_text(arena, resource, "name");
		struct kube_kind *kind;

		if (strchr(plural, '/') ||
		    !(str_is_nocase(value_str(map_get(resource, "kind")), name) ||
		      str_is(str_c(plural), name) ||
		      list_has_string(map_get(resource, "shortNames"), str_c(name))))
			continue;
		kind = ARENA_NEW(arena, struct kube_kind);
		*kind = (struct kube_kind){ api_version, data_text(arena, resource, "kind"), plural,
			                    value_truthy(map_get(resource, "namespaced")) };
		return kind;
	}
	return NULL;
}

/* What is remembered only ever confirms a kind: a definition may have added one since. */
static bool discover_in(struct kube *kube, const char *api_version, const char *name,
                        const struct kube_kind **out)
{
	struct arena *arena = kube->call->arena;
	struct kube_request request = { .path = version_path(arena, api_version),
		                        .may_be_missing = true };
	struct value *resources;

	*out = match_kind(arena, map_get(kube->discovered, api_version), api_version, name);
	if (*out)
		return true;
	if (!kube_send(kube, &request, &resources))
		return false;
	if (resources)
		map_set(kube->discovered, api_version, value_retain(resources));
	*out = match_kind(arena, resources, api_version, name);
	return true;
}

static bool discover_in_groups(struct kube *kube, const char *version, const char *name,
                               const struct kube_kind **out)
{
	struct arena *arena = kube->call->arena;
	struct value *groups;

	if (!kube_send(kube, &(struct kube_request){ .path = "/apis" }, &groups))
		return false;
	LIST_EACH (group, map_get(groups, "groups")) {
		LIST_EACH (offer, map_get(group, "versions")) {
			if (!str_is(value_str(map_get(offer, "version")), version))
				continue;
			/* An extension that is down answers 503, and must not hide the others. */
			if (!discover_in(kube, data_text(arena, offer, "groupVersion"), name,
			                 out) &&
			    kube->status != 503)
				return false;
			if (*out)
				return true;
		}
	}
	return true;
}

bool kube_discover(struct kube *kube, const char *api_version, const char *name,
                   const struct kube_kind **out)
{
	return discover_in(kube, api_version, name, out) &&
	       (*out || strchr(api_version, '/') ||
	        discover_in_groups(kube, api_version, name, out));
}

const char *kube_path(struct arena *arena, const struct kube_selection *selection)
{
	struct buf *path = arena_buf(arena);

	buf_add_c(path, version_path(arena, selection->kind->api_version));
	if (selection->kind->namespaced && selection->namespace)
		buf_printf(path, "/namespaces/%s", url_encode(arena, str_c(selection->namespace)));
	buf_printf(path, "/%s", url_encode(arena, str_c(selection->kind->plural)));
	if (selection->name)
		buf_printf(path, "/%s", url_encode(arena, str_c(selection->name)));
	return buf_c(path);
}

const char *kube_title(struct arena *arena, const struct kube_selection *selection)
{
	const char *kind = selection->kind->name, *name = selection->name;

	if (selection->kind->namespaced && selection->namespace)
		return arena_printf(arena, "%s %s/%s", kind, selection->namespace,
		                    name ? name : "*");
	return name ? arena_printf(arena, "%s %s", kind, name) : kind;
}

static void add_selectors(struct arena *arena, struct value *query, const char *key,
                          const struct value *selectors)
{
	struct buf *text = arena_buf(arena);

	LIST_EACH (selector, selectors)
		buf_printf(text, "%s%s", text->len ? "," : "", value_c(selector));
	if (text->len)
		map_set(query, key, value_string(buf_str(text)));
}

/* The items of a list come without their kind. */
static void add_items(struct arena *arena, struct value *found, const struct value *page,
                      const struct kube_kind *kind)
{
	LIST_EACH (item, map_get(page, "items")) {
		struct value *object =
			data_map(arena, "apiVersion", value_cstring(kind->api_version), "kind",
		                 value_cstring(kind->name), NULL);

		map_update(object, item);
		list_push(found, value_retain(object));
	}
}

static bool list_pages(struct kube *kube, const struct kube_selection *selection,
                       struct value *found)
{
	struct arena *arena = kube->call->arena;
	struct kube_selection all = { selection->kind, selection->namespace };
	struct value *query = data_map(arena, "limit", value_int(PAGE_SIZE), NULL);
	struct value *fields = value_in(arena, value_list()), *page;
	struct kube_request request = { .path = kube_path(arena, &all), .query = query };

	list_extend(fields, selection->fields);
	if (selection->name)
		list_push(fields, value_printf("metadata.name=%s", selection->name));
	add_selectors(arena, query, "labelSelector", selection->labels);
	add_selectors(arena, query, "fieldSelector", fields);
	while (kube_send(kube, &request, &page)) {
		const struct value *next = data_at(page, "metadata.continue");

		add_items(arena, found, page, selection->kind);
		if (!value_truthy(next))
			return true;
		if (map_get(query, "continue") && value_equal(next, map_get(query, "continue")))
			return call_fail(kube->call, "the API server repeats a page of its list");
		map_set(query, "continue", value_retain(next));
	}
	return false;
}

/* These would lead to another path than the object's. */
static bool check_segment(struct call *call, const char *name)
{
	return !name || (*name && !strchr(name, '/') && !str_in_words(str_c(name), ".,..")) ||
	       call_fail(call, "'%s' cannot be the name of an object or a namespace", name);
}

struct value *kube_find(struct kube *kube, const struct kube_selection *selection)
{
	struct arena *arena = kube->call->arena;
	struct value *found = value_in(arena, value_list()), *object;
	struct kube_request request = { .path = kube_path(arena, selection),
		                        .may_be_missing = true };

	kube->transient = false;
	if (!check_segment(kube->call, selection->name) ||
	    !check_segment(kube->call, selection->namespace))
		return NULL;
	if (selection->name && (selection->namespace || !selection->kind->namespaced) &&
	    !list_len(selection->labels) && !list_len(selection->fields)) {
		if (!kube_send(kube, &request, &object))
			return NULL;
		if (object)
			list_push(found, value_retain(object));
	} else if (!list_pages(kube, selection, found)) {
		return NULL;
	}
	LIST_EACH (each, found)
		kube_note_secret(arena, each);
	return found;
}
