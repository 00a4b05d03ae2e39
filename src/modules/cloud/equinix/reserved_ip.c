#include "modules/cloud/equinix/metal.h"

enum { IPV4_BITS = 32, MAX_PUBLIC = 256, MAX_GLOBAL = 4 };

static bool prepare(struct object *object)
{
	if (wanted(object, "id"))
		return true;
	if (!wanted(object, "type"))
		map_set(object->wanted, "type", value_cstring("public_ipv4"));
	return wanted(object, "details") || list_len(wanted(object, "tags")) > 0 ||
	       call_fail(object->call, "a reservation has no name: give it details or tags of its "
	                               "own, by which it can be found again");
}

/* The quantity does not come back. */
static bool match(struct object *object, struct value *block)
{
	const struct value *cidr = map_get(block, "cidr");

	if (value_is(cidr, V_INT) && cidr->integer >= 0 && cidr->integer <= IPV4_BITS)
		map_set(block, "quantity", value_int((int64_t)1 << (IPV4_BITS - cidr->integer)));
	return metal_match(object, block);
}

static bool reread(struct object *object)
{
	struct value *block;

	return api_find(object->api, metal_path(object, "ips"), NULL, &block) &&
	       match(object, block);
}

static bool is_candidate(struct object *object, const struct value *block)
{
	const struct value *metro = wanted(object, "metro");

	return !value_truthy(map_get(block, "management")) &&
	       same_value(object, wanted(object, "type"), map_get(block, "type")) &&
	       (!metro || same_nocase(object, metro, data_at(block, "metro.code")));
}

static bool find(struct object *object)
{
	const struct value *details = wanted(object, "details"), *tags = wanted(object, "tags");
	struct value *blocks;

	if (wanted(object, "id"))
		return reread(object);
	blocks = metal_list(object->api, metal_project_path(object, "ips"),
	                    data_pick(object->arena, object->wanted, "types=type"), "ip_addresses");
	LIST_EACH (block, blocks)
		if (details && is_candidate(object, block) &&
		    same_value(object, details, map_get(block, "details")))
			match(object, block);
	if (list_len(tags) == 0 || list_len(object->matches) > 0)
		return blocks != NULL;
	/* Blocks often share tags, so one with other details is another block. */
	LIST_EACH (block, blocks)
		if (is_candidate(object, block) && same_set(object, tags, map_get(block, "tags")) &&
		    !(details && value_truthy(map_get(block, "details"))))
			match(object, block);
	return blocks != NULL;
}

static bool check(struct object *object)
{
	struct call *call = object->call;
	bool is_global = data_is(object->wanted, "type", "global_ipv4");
	int64_t quantity = arg(call, "quantity") ? arg_int(call, "quantity") : 1;
	int most = is_global ? MAX_GLOBAL : MAX_PUBLIC;

	if (object->current || !data_is(object->wanted, "type", "global_ipv4,public_ipv4"))
		return true;
	if (is_global == (wanted(object, "metro") != NULL))
		return call_fail(call, is_global ? "a global_ipv4 block takes no metro"
		                                 : "a public_ipv4 block needs a metro");
	return (quantity >= 1 && quantity <= most && (quantity & (quantity - 1)) == 0) ||
	       call_fail_arg(call, "quantity", "quantity must be a power of two up to %d", most);
}

static bool create(struct object *object, struct value *body)
{
	if (!map_get(body, "quantity"))
		map_set(body, "quantity", value_int(1));
	return api_write(object->api, "POST", metal_project_path(object, "ips"), body) &&
	       match(object, object->api->last.json);
}

static bool update(struct object *object, struct value *body)
{
	return api_write(object->api, "PATCH", metal_path(object, "ips"), body) &&
	       match(object, object->api->last.json);
}

static bool release(struct object *object)
{
	return api_delete(object->api, metal_path(object, "ips"), NULL);
}

static bool ready(struct object *object, const char **pending)
{
	if (data_is(object->current, "state", "pending"))
		*pending = "Equinix has yet to approve it";
	return !data_is(object->current, "state", "denied") ||
	       call_fail(object->call, "the %s was denied", object_title(object));
}

static void describe(struct object *object, struct value *view)
{
	const char *network = current_text(object, "network");

	map_set(view, "cidr_notation",
	        *network ? value_printf("%s/%s", network, current_text(object, "cidr"))
	                 : value_null());
}

static const struct field fields[] = {
	{ "project_id", FIELD_REQUIRED | FIELD_IMMUTABLE | FIELD_NOT_SENT,
	  .same = metal_same_link },
	{ "type", FIELD_IMMUTABLE },
	{ "quantity", FIELD_IMMUTABLE },
	{ "metro", FIELD_IMMUTABLE, .read_from = "metro.code", .same = same_nocase },
	{ "details" },
	{ "tags", .same = same_set },
	{ "customdata" },
	{ "comments", FIELD_CREATE_ONLY },
	{ "vrf_id", FIELD_CREATE_ONLY },
	{ "fail_on_approval_required", FIELD_CREATE_ONLY },
	{ 0 },
};

static const struct resource reservation = {
	.noun = "IP reservation",
	.service = &metal_service,
	.named_by = "details,tags,project_id",
	.fields = fields,
	.returned = "id,project_id,type,state,network,address,gateway,netmask,cidr,quantity,"
		    "address_family,public,management,metro=metro.code,details,tags,customdata",
	.prepare = prepare,
	.find = find,
	.reread = reread,
	.check = check,
	.create = create,
	.update = update,
	.remove = release,
	.ready = ready,
	.describe = describe,
};

static bool run(struct call *call)
{
	return reconcile(call, &reservation);
}

static const struct param params[] = {
	{ "project_id", P_STR, .help = "The project that has it." },
	{ "details", P_STR, .aliases = "description", .help = "Text by which it is found." },
	{ "tags", P_LIST, .help = "All of its tags. They find a block where `details` does not." },
	{ "id", P_STR, .help = "Finds it by its id instead." },
	{ "type", P_STR, .choices = "global_ipv4,private_ipv4,public_ipv4,public_ipv6,vrf",
	  .help = "Without `id`, the default is `public_ipv4`." },
	{ "metro", P_STR, .help = "The metro's code. A global block has none." },
	{ "quantity", P_INT, .help = "How many addresses: a power of two. A new block has one." },
	{ "fail_on_approval_required", P_BOOL,
	  .help = "Over the quota, fail instead of waiting for a review." },
	{ "customdata", P_DICT, .help = "Any data to keep with it." },
	{ "comments", P_STR, .help = "A note for the review of a new block." },
	{ "vrf_id", P_STR, .help = "The VRF of a new block of that type." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "id", "The block's id. Its other fields are beside it, named as the parameters are." },
	{ "network", "Its first address. There are also `gateway`, `netmask` and `cidr`." },
	{ "cidr_notation", "The network and its prefix length, as in 192.0.2.8/29." },
	{ 0 },
};

const struct module module_equinix_reserved_ip = {
	.name = "equinix_reserved_ip",
	.collection = "equinix.cloud",
	.aliases = "metal_reserved_ip_block",
	.summary = "Reserve a block of addresses in an Equinix Metal project.",
	.notes = METAL_NOTE " Without `id`, another `type` or `metro` means another block.",
	.example = "- equinix_reserved_ip:\n"
		   "    project_id: \"{{ lab.id }}\"\n"
		   "    metro: ny\n"
		   "    details: ingress address\n"
		   "  register: ingress\n",
	.params = params,
	.shared_params = metal_params,
	.one_of = "id,project_id",
	.returns = returns,
	.run = run,
};
