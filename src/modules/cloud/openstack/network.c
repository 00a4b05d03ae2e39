#include "modules/cloud/openstack/neutron.h"

/* As Neutron stores it: in lower case, with a final dot. */
static void normalize_domain(struct object *object)
{
	struct str given = value_str(wanted(object, "dns_domain"));

	if (given.len > 0)
		map_set(object->wanted, "dns_domain",
		        value_printf("%s%s", arena_dup_lower(object->arena, given),
		                     str_has_suffix(given, ".") ? "" : "."));
}

/* Fields go by their names in the result, so that check mode predicts them there. */
static bool prepare(struct object *object)
{
	const struct value *renamed = data_pick(
		object->arena, object->wanted,
		"is_shared=shared,is_admin_state_up=admin_state_up,is_router_external=external,"
		"is_port_security_enabled=port_security_enabled");

	MAP_EACH (entry, renamed)
		if (!value_is_nothing(entry->value))
			map_set_str(object->wanted, value_str(entry->key),
			            value_retain(entry->value));
	normalize_domain(object);
	return neutron_prepare(object);
}

static bool find(struct object *object)
{
	return neutron_find(object, neutron_in_project(object));
}

static bool ready(struct object *object, const char **pending)
{
	if (data_is(object->current, "status", "BUILD"))
		*pending = "it is being built";
	return !data_is(object->current, "status", "ERROR") ||
	       call_fail(object->call, "the %s has the status ERROR", object_title(object));
}

static const struct field fields[] = {
	{ "name", FIELD_REQUIRED },
	{ "description" },
	{ "is_shared", .sent_as = "shared" },
	{ "is_admin_state_up", .sent_as = "admin_state_up" },
	{ "is_router_external", .sent_as = "router:external" },
	{ "is_default" },
	{ "is_vlan_transparent", FIELD_IMMUTABLE, "vlan_transparent" },
	{ "is_port_security_enabled", .sent_as = "port_security_enabled" },
	{ "mtu" },
	{ "dns_domain" },
	{ "provider_network_type", FIELD_IMMUTABLE, "provider:network_type" },
	{ "provider_physical_network", FIELD_IMMUTABLE, "provider:physical_network" },
	{ "provider_segmentation_id", .sent_as = "provider:segmentation_id" },
	NEUTRON_TAGS_FIELD,
	{ 0 },
};

static const struct resource network = {
	.noun = "network",
	.service = &neutron_service,
	.named_by = "name",
	.fields = fields,
	.returned = NEUTRON_RETURNED
	",status,mtu,dns_domain,is_default,qos_policy_id,segments,availability_zones,"
	"availability_zone_hints,subnet_ids=subnets,is_router_external=router:external,"
	"is_shared=shared,is_admin_state_up=admin_state_up,"
	"is_port_security_enabled=port_security_enabled,is_vlan_transparent=vlan_transparent,"
	"provider_network_type=provider:network_type,"
	"provider_physical_network=provider:physical_network,"
	"provider_segmentation_id=provider:segmentation_id,"
	"ipv4_address_scope_id=ipv4_address_scope,ipv6_address_scope_id=ipv6_address_scope",
	.result_key = "network",
	.prepare = prepare,
	.find = find,
	.create = neutron_create,
	.update = neutron_update,
	.remove = neutron_remove,
	.ready = ready,
};

static bool run(struct call *call)
{
	return reconcile(call, &network);
}

static const struct param params[] = {
	{ "name", P_STR, .help = "Its name within the project, or its id." },
	{ "id", P_STR, .help = "Finds it by its id. A different `name` then renames it." },
	{ "description", P_STR, .help = "Free text." },
	{ "shared", P_BOOL, .help = "Whether all projects may use it." },
	{ "admin_state_up", P_BOOL, .help = "Whether it is switched on." },
	{ "external", P_BOOL, .help = "Whether routers may have their gateway on it." },
	{ "is_default", P_BOOL, .help = "Whether it is the default external network." },
	{ "is_vlan_transparent", P_BOOL, .help = "Whether VLAN tags pass through. Cannot change." },
	{ "port_security_enabled", P_BOOL, .help = "Whether its new ports are filtered." },
	{ "mtu", P_INT, .aliases = "mtu_size", .help = "The largest packet, in bytes." },
	{ "dns_domain", P_STR, .help = "The domain of its ports' names." },
	{ "provider_network_type", P_STR, .help = "Such as flat, vlan or vxlan. Cannot change." },
	{ "provider_physical_network", P_STR, .help = "The network below it. Cannot change." },
	{ "provider_segmentation_id", P_INT, .help = "Its VLAN or tunnel number." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "id", "The network's id." },
	{ "network",
	  "The network, with keys such as `name`, `mtu`, `is_shared` and `subnet_ids`." },
	{ 0 },
};

const struct module module_openstack_network = {
	.name = "openstack_network",
	.collection = "openstack.cloud",
	.aliases = "network,os_network",
	.summary = "Manage an OpenStack network.",
	.notes = "Removing a network removes its subnets too.",
	.example = "- openstack_network:\n"
		   "    cloud: lab\n"
		   "    name: backend\n"
		   "    mtu: 1400\n",
	.params = params,
	.shared_params = neutron_params,
	.one_of = "name,id",
	.returns = returns,
	.run = run,
};
