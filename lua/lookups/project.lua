-- The lookups that ask about the inventory and the configuration.
local arguments = require("lookups.shared.arguments")
local native = require("runtime.native")
local py = require("runtime.py")

local function inventory_hostnames(terms)
  local patterns = arguments.map(py.call_lookup("items", terms), py.str)
  return native.matching_hosts(table.concat(patterns, ","))
end

local ON_MISSING = { error = py.fail, warn = py.warn, skip = function() end }

-- Projects were written against Ansible's defaults, so the lookup gives those where prov's differ.
local ANSIBLE_DEFAULTS = { ["defaults.forks"] = 5, ["privilege_escalation.become_flags"] = "" }

-- How the options of a plugin begin in ansible.cfg.
local PLUGIN_PREFIXES = {
  ["connection.ssh"] = { "ssh_connection.", "defaults.", "defaults.remote_" },
  ["become.sudo"] = { "privilege_escalation." },
  ["become.su"] = { "privilege_escalation." },
  ["callback.default"] = { "defaults." },
}

---@param name string
---@param plugin string? "type.name"
---@return any[]? setting its value and origin
local function find_setting(name, plugin)
  local keys = { not plugin and require("lookups.shared.setting_keys")[name] or nil }
  for i, prefix in ipairs(PLUGIN_PREFIXES[plugin] or {}) do
    keys[i] = prefix .. name
  end
  for _, key in ipairs(keys) do
    local setting = native.setting(key)
    if setting ~= py.None then
      setting[1] = setting[2] == "default" and ANSIBLE_DEFAULTS[key] or setting[1]
      return setting
    end
  end
end

local function config(names, on_missing, plugin_type, plugin_name, show_origin)
  local report = ON_MISSING[py.lower(py.str(on_missing))] or py.fail("on_missing must be error, warn or skip")
  if (plugin_type == py.None) ~= (plugin_name == py.None) then
    py.fail("plugin_type and plugin_name go together")
  end
  local plugin = plugin_type ~= py.None and py.str(plugin_type) .. "." .. py.str(plugin_name):match("[^.]*$") or nil
  return arguments.gather(names, function(name)
    local setting = find_setting(name, plugin)
    if not setting then
      report("prov has no setting '%s'%s", name, plugin and " for " .. plugin or "")
      return {}
    end
    return { arguments.boolean("show_origin", show_origin) and setting or setting[1] }
  end)
end

return {
  { "inventory_hostnames(*patterns)", "The names of the hosts that match a pattern.", inventory_hostnames },
  {
    "config(*names, on_missing='error', plugin_type=None, plugin_name=None, show_origin=False)",
    "Settings from ansible.cfg and the environment, by Ansible's names and with its defaults.", config,
  },
}
