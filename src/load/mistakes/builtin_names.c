#include "load/mistakes/builtin_names.h"

static const char variables[] =
	"discovered_interpreter_python,environment,gather_subset,group_names,groups,hostvars,"
	"inventory_dir,inventory_file,inventory_hostname,inventory_hostname_short,module_setup,"
	"packages,play_hosts,playbook_dir,role_name,role_names,role_path,role_uuid,services,"
	"template_destpath,template_fullpath,template_host,template_mtime,template_path,"
	"template_run_date,template_uid,vars";

static const char facts[] =
	"all_ipv4_addresses,all_ipv6_addresses,apparmor,architecture,cmdline,date_time,"
	"default_ipv4,default_ipv6,devices,distribution,distribution_file_variety,"
	"distribution_major_version,distribution_minor_version,distribution_release,"
	"distribution_version,dns,domain,env,fqdn,hostname,interfaces,kernel,kernel_version,lsb,"
	"machine,machine_id,memfree_mb,memory_mb,memtotal_mb,mounts,nodename,os_family,pkg_mgr,"
	"processor,processor_cores,processor_count,processor_nproc,processor_vcpus,product_name,"
	"python_version,selinux,service_mgr,swapfree_mb,swaptotal_mb,system,system_vendor,systemd,"
	"uptime_seconds,user_dir,user_gid,user_id,user_shell,user_uid,userspace_bits,"
	"virtualization_role,virtualization_type";

/* Without those that a project's own name may come close to, as rule_name does to role_name. */
static const char distinctive[] =
	"ansible_check_mode,ansible_facts,ansible_managed,ansible_play_hosts,ansible_version,"
	"group_names,hostvars,inventory_dir,inventory_hostname,inventory_hostname_short,"
	"playbook_dir";

/* Shorter names are too easily those of interfaces. */
#define SHORTEST_DISTINCTIVE_FACT 6

bool builtin_is_fact(struct str name)
{
	return str_in_words(name, facts);
}

bool builtin_is_distinctive(struct str name)
{
	if (str_in_words(name, distinctive))
		return true;
	return str_take_prefix(&name, "ansible_") && name.len >= SHORTEST_DISTINCTIVE_FACT &&
	       builtin_is_fact(name);
}

bool builtin_may_be(struct str name)
{
	return str_has_prefix(name, "ansible_") || str_has_prefix(name, "getent_") ||
	       str_has_prefix(name, "facter_") || str_has_prefix(name, "ohai_") ||
	       str_in_words(name, variables);
}
