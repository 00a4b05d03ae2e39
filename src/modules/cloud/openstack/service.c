/* How a task reaches Neutron: its parameters, TLS, faults and pages. */
#include "base/convert.h"
#include "modules/cloud/openstack/config.h"
#include "modules/cloud/openstack/keystone.h"
#include "modules/cloud/openstack/neutron.h"

#include <math.h>

enum { MAX_TIMEOUT_SECONDS = 1000000 };

const struct param neutron_params[] = {
	STATE_PARAM,
	{ "tags", P_LIST, .help = "Tags that it must have." },
	{ "purge_tags", P_BOOL, .help = "Whether to remove those that are not among `tags`." },
	{ "project", P_STR, .help = "Its project, by name or id. The default is the login's." },
	{ "cloud", P_RAW,
	  .help = "A cloud in clouds.yaml, or a mapping like one. The default is $OS_CLOUD." },
	{ "auth", P_DICT, .options = openstack_auth_options,
	  .help = "Credentials, laid over those of the cloud or of the OS_ variables." },
	{ "auth_type", P_STR, .help = "One of password, token and v3applicationcredential." },
	{ "region_name", P_STR, .help = "The region to take from the catalog." },
	{ "interface", P_STR, .aliases = "endpoint_type", .choices = "admin,internal,public",
	  .help = "The endpoint to take from the catalog. The default is the cloud's, or public." },
	{ "api_url", P_STR, .help = "Neutron's address, in place of the catalog's." },
	API_PARAMS,
	{ "client_cert", P_PATH, .aliases = "cert",
	  .help = "A PEM file on the host with the client's certificate." },
	{ "client_key", P_PATH, .aliases = "key", .help = "The same for its key." },
	API_WAIT_PARAMS("2", NULL, "180", "timeout"),
	{ "sdk_log_path", P_STR, .help = "Gives a warning: there is no SDK, and no log." },
	{ "sdk_log_level", P_STR, .choices = "DEBUG,INFO", .help = "The same." },
	{ 0 },
};

/* Where the task says nothing, the cloud's settings count. */
static bool configure_transport(struct api *api, const struct value *config)
{
	const struct value *verify = map_get(config, "verify");
	struct http_tls *tls = &api->http.tls;
	struct call *call = api->call;
	double seconds;

	if (!arg(call, "validate_certs"))
		tls->insecure =
			(verify && !verify->boolean) || value_truthy(map_get(config, "insecure"));
	if (!arg(call, "api_timeout") && map_get(config, "api_timeout") &&
	    value_to_double(map_get(config, "api_timeout"), &seconds)) {
		if (!(seconds >= 0 && seconds <= MAX_TIMEOUT_SECONDS))
			return call_fail(call,
			                 "the cloud's api_timeout must be from 0 to %d seconds",
			                 MAX_TIMEOUT_SECONDS);
		api->http.timeout = api->http.time_limit = (int)ceil(seconds);
	}
	return (arg(call, "ca_cert") ||
	        host_read(call, value_c(map_get(config, "cacert")), &tls->ca.text)) &&
	       host_read(call, value_c(map_get(config, "cert")), &tls->certificate.text) &&
	       host_read(call, value_c(map_get(config, "key")), &tls->key.text);
}

static bool configure(struct api *api)
{
	const struct value *config = openstack_config(api->call);
	const char *url = value_c(map_get(config, "network_endpoint_override"));

	if (arg(api->call, "sdk_log_path") || arg(api->call, "sdk_log_level"))
		result_warn(api->call,
		            "sdk_log_path and sdk_log_level have no effect: there is no SDK");
	if (!config || !configure_transport(api, config) || !keystone_configure(api, config) ||
	    !api_login(api) || (!url && !(url = keystone_network_url(api, config))))
		return false;
	api->url = api_url_ending(api->arena, url, "/v2.0");
	return true;
}

/* An update rests on what was read, so it is decided anew instead of being sent again. */
static enum api_fault fault(const struct api_request *request, const struct api_reply *reply)
{
	enum api_fault usual = api_usual_fault(request, reply);

	return str_is(str_c(request->method), "PUT") &&
	                       (reply->status == 412 || usual == FAULT_TRANSIENT)
	               ? FAULT_STALE
	               : usual;
}

static const char *message(struct arena *arena, const struct api_reply *reply)
{
	const char *text = data_text(arena, reply->json, "NeutronError.message");

	return *text ? arena_printf(arena, "%s: %s",
	                            data_text(arena, reply->json, "NeutronError.type"), text)
	             : api_usual_message(arena, reply);
}

static bool next_page(struct arena *arena, struct api_request *request,
                      const struct api_reply *reply)
{
	MAP_EACH (entry, reply->json) {
		if (!str_has_suffix(value_str(entry->key), "_links"))
			continue;
		LIST_EACH (link, entry->value) {
			if (!data_is(link, "rel", "next"))
				continue;
			request->path = data_text(arena, link, "href");
			request->query = NULL;
			return true;
		}
	}
	return false;
}

const struct service neutron_service = {
	.name = "OpenStack",
	.configure = configure,
	.login = keystone_login,
	.fault = fault,
	.message = message,
	.next_page = next_page,
};
