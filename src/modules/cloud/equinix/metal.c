#include "modules/cloud/equinix/metal.h"

#include "base/convert.h"

enum { PAGE_SIZE = 100 };

const struct param metal_params[] = {
	STATE_PARAM,
	{ "api_token", P_STR, .aliases = "metal_api_token,auth_token,token", .secret = true,
	  .help = "The API key. The default is $METAL_AUTH_TOKEN, or $METAL_API_TOKEN." },
	{ "api_url", P_STR, .aliases = "metal_api_url",
	  .help = "The default is $METAL_API_URL, or https://api.equinix.com/metal/v1." },
	{ "metal_ua_prefix", P_STR, .help = "Text to put at the start of the User-Agent header." },
	API_PARAMS,
	API_WAIT_PARAMS("10", NULL, "1800", "provisioning_wait_seconds"),
	{ 0 },
};

static bool configure(struct api *api)
{
	const char *token, *prefix = arg_c(api->call, "metal_ua_prefix");

	if (!api_secret(api, "api_token", "METAL_AUTH_TOKEN,METAL_API_TOKEN", &token) ||
	    !api_setting(api, "api_url", "METAL_API_URL", &api->url))
		return false;
	if (!api->url)
		api->url = "https://api.equinix.com/metal/v1";
	http_set_header(api->arena, &api->http, "X-Auth-Token",
	                arena_dup(api->arena, str_trim(str_c(token))));
	if (prefix)
		http_set_header(api->arena, &api->http, "User-Agent",
		                arena_printf(api->arena, "%s prov", prefix));
	return true;
}

static bool next_page(struct arena *arena, struct api_request *request,
                      const struct api_reply *reply)
{
	struct value *query = data_map(arena, NULL);
	const struct value *page = map_get(request->query, "page");

	map_update(query, request->query);
	map_set(query, "page", value_int(page ? page->integer + 1 : 2));
	request->query = query;
	return value_truthy(data_at(reply->json, "meta.next"));
}

const struct service metal_service = {
	.name = "Equinix Metal",
	.configure = configure,
	.next_page = next_page,
};

struct value *metal_list(struct api *api, const char *path, const struct value *query,
                         const char *key)
{
	struct value *paged = data_map(api->arena, "per_page", value_int(PAGE_SIZE), NULL);

	map_update(paged, query);
	return api_list(api, path, paged, key);
}

const char *metal_path(struct object *object, const char *collection)
{
	const char *id = object->current ? current_text(object, "id") : wanted_text(object, "id");

	return arena_printf(object->arena, "/%s%s", collection, api_path(object->api, "/%s", id));
}

const char *metal_project_path(struct object *object, const char *collection)
{
	return api_path(object->api, "/projects/%s/%s", wanted_text(object, "project_id"),
	                collection);
}

bool metal_write(struct object *object, const char *method, const char *path,
                 const struct value *body)
{
	const struct value *reply;

	if (!api_write(object->api, method, path, body))
		return false;
	reply = object->api->last.json;
	return !map_get(reply, "id") || object_match(object, reply);
}
