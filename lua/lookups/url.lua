-- The lookup that fetches from the web, on the controller.
local arguments = require("lookups.shared.arguments")
local native = require("runtime.native")
local py = require("runtime.py")
local state = require("runtime.state")

local function as_given(_, value)
  return value
end

local function as_list(_, value)
  return arguments.list(value)
end

local function as_dict(name, value)
  return py.is_dict(value) and value or py.fail("%s must be a dict, not %s", name, py.kind(value))
end

local function as_text(_, value)
  return py.str(value)
end

local function as_seconds(name, value)
  return tonumber(value) or py.fail("%s must be a number, not %s", name, py.repr(value))
end

-- In the order of the signature. `setting` ends the name of the variable, ansible_lookup_url_*, that
-- stands in for an option which is not given; `key` is the uri module's name for it.
local OPTIONS = {
  { "split_lines", arguments.boolean, true },
  { "validate_certs", arguments.boolean, true },
  { "use_proxy", arguments.boolean, true },
  { "username", as_text, key = "url_username" },
  { "password", as_text, key = "url_password" },
  { "headers", as_dict },
  { "force", arguments.boolean, false, setting = "force" },
  { "timeout", as_seconds, 10, setting = "timeout" },
  { "http_agent", as_text, "ansible-httpget", setting = "agent" },
  { "force_basic_auth", arguments.boolean, false, setting = "force_basic_auth" },
  { "follow_redirects", as_given, "urllib2", setting = "follow_redirects" },
  { "use_gssapi", arguments.boolean, false, setting = "use_gssapi" },
  { "use_netrc", arguments.boolean, true, setting = "use_netrc" },
  { "unix_socket", as_text, setting = "unix_socket" },
  { "ca_path", as_text, setting = "ca_path" },
  { "unredirected_headers", as_list, setting = "unredir_headers" },
  { "ciphers", as_list, setting = "ciphers" },
}

---@param ending string?
---@return any value of the variable or the environment variable, or None
local function setting(ending)
  if not ending then
    return py.None
  end
  local name = "ansible_lookup_url_" .. ending
  local value = state.render.scope:get(name)
  if value == nil then
    return native.getenv(name:upper())
  end
  return py.defined(value)
end

---@return Dict
local function read_options(...)
  local options = py.dict({ "decompress", true })
  for i, option in ipairs(OPTIONS) do
    local name, convert, value = option[1], option[2], option[3]
    local given = select(i, ...)
    if given == py.None then
      given = setting(option.setting)
    end
    if given ~= py.None then
      value = convert(name, given)
    end
    if value ~= nil then
      options:set(option.key or name, value)
    end
  end
  return options
end

local function url(addresses, ...)
  local options = read_options(...)
  return arguments.gather(addresses, function(address)
    local path = address:match("^file://(/.*)")
    options:set("url", address)
    local text = path and native.read_file(path) or native.read_url(options)
    if not options:get("split_lines") then
      return { text }
    end
    local lines = {}
    for line in text:gsub("\r\n?", "\n"):gsub("[^\n]$", "%0\n"):gmatch("(.-)\n") do
      lines[#lines + 1] = line
    end
    return lines
  end)
end

local names = {}
for i, option in ipairs(OPTIONS) do
  names[i] = option[1] .. "=None"
end

return {
  {
    "url(*addresses, " .. table.concat(names, ", ") .. ")",
    "What URLs hold, fetched by the controller: a line at a time, unless split_lines is false. "
      .. "The other options are the uri module's.",
    url,
  },
}
