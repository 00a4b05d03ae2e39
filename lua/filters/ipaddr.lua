-- The filters of ansible.utils for IP addresses.
local expect = require("filters.shared.expect")
local hardware = require("filters.addresses.hardware")
local Network = require("filters.addresses.network")
local Number = require("filters.addresses.number")
local py = require("runtime.py")
local subnets = require("filters.addresses.subnets")

---@param network Network
---@param given string
---@param query any a name, an index, or a network that it may be in
---@return any
local function answer(network, given, query)
  local named = require("filters.addresses.queries")[query == py.None and "" or query]
  if named then
    return named(network, given)
  end
  local index = Number.read(query)
  if index then
    local address = network:nth(index)
    return network.host_bits == 0 and answer(network, given, "") or address and network:cidr(address) or false
  end
  local outer = Network.read(query) or py.fail("%s is not a query, an index or a network", py.repr(query))
  return outer:contains(network) and given or nil
end

local function ask(value, query, version)
  if py.is_sequence(py.defined(value)) then
    local answers = py.list()
    for _, item in ipairs(value) do
      local found = require("runtime.limits").nested(ask, item, query, version)
      answers[#answers + 1] = found and py.truthy(found) and found or nil
    end
    return answers
  end
  local network = Network.read(value, version)
  if not network or (version and network.version ~= version) then
    return false
  end
  return answer(network, network.from_integer and network:cidr() or value, query)
end

local function checked(value)
  if value == py.None or py.is_dict(value) or py.kind(value) == "float" then
    py.fail("the value must be a string, an integer or a list, not %s", py.kind(value))
  end
  return value
end

local function ipaddr(value, query, version)
  return ask(checked(value), query, py.truthy(version) and py.to_index(version) or nil)
end

local function wrap(value)
  if not py.is_sequence(py.defined(value)) then
    return ask(value, "version") == 6 and ask(value, "wrap") or ask(value, "") or value
  end
  local wrapped = py.list()
  for i, item in ipairs(value) do
    wrapped[i] = require("runtime.limits").nested(wrap, item)
  end
  return wrapped
end

local function required_number(value)
  return Number.read(value) or py.fail("%s is not an integer", py.repr(value))
end

local function required_network(value)
  return Network.read(value) or py.fail("%s is not an IP address", py.repr(value))
end

local function ipmath(value, amount)
  local network = required_network(value)
  local moved = Network.new(network.version, network.address + required_number(amount))
  return moved and moved:text() or py.fail("adding %s to %s leaves the range of addresses", py.str(amount), value)
end

local function nthhost(value, query)
  local network, index = Network.read(value), Number.read(query)
  local address = network and index and network:nth(index)
  return address and network:text(address) or false
end

local function nth_usable(direction)
  return function(value, offset)
    local network = Network.read(value)
    if not network then
      return false
    end
    local address, first, last = network.address + required_number(offset) * direction, network:usable()
    return network.host_bits > 0 and first <= address and address <= last and network:text(address) or nil
  end
end

local function network_in_network(value, test)
  local outer, inner = Network.read(value), Network.read(test)
  return outer ~= nil and inner ~= nil and outer:contains(inner)
end

local function network_in_usable(value, test)
  if not network_in_network(value, test) then
    return false
  end
  local inner, first, last = Network.read(test), Network.read(value):usable()
  return first <= inner.first and inner.last <= last
end

local function reduce_on_network(values, network)
  local inside = py.list()
  for _, value in ipairs(expect.sequence(values)) do
    inside[#inside + 1] = network_in_network(network, py.defined(value)) and value or nil
  end
  return inside
end

local function ip4_hex(value, delimiter)
  local network = required_network(value)
  if network.version ~= 4 then
    py.fail("%s is not an IPv4 address", value)
  end
  return ("%02x"):rep(4, (py.str(delimiter):gsub("%%", "%%%%"))):format(network.address:bytes(4):byte(1, 4))
end

local function usable_range(value)
  local network, addresses = required_network(value), py.list()
  if network.address ~= network.first then
    py.fail("%s is an address in a network, not the network", value)
  end
  py.check_items(py.to_number(network.size.value))
  for i = 1, network.size.value do
    addresses[i] = network:text(network.first + i - 1)
  end
  return py.dict({ "usable_ips", addresses, "number_of_ips", #addresses })
end

local function slaac(value, query)
  local network, mac = Network.read(value), hardware.read(query)
  if not network or network.version ~= 6 or not mac then
    return false
  end
  local octets = (">I6"):pack(mac ~ 1 << 41)
  local found = Network.new(6, network.first + Number.from_bytes(octets:sub(1, 3) .. "\xFF\xFE" .. octets:sub(4)))
  return found and found:text() or false
end

local entries = {
  {
    "ipaddr(value, query='', version=False)",
    "The value if it is an address or network, else False; or what a query such as 'netmask' asks.", ipaddr,
  },
  { "ipv4(value, query='')", "As ipaddr, for IPv4 only.", function(value, query) return ipaddr(value, query, 4) end },
  { "ipv6(value, query='')", "As ipaddr, for IPv6 only.", function(value, query) return ipaddr(value, query, 6) end },
  {
    "ipwrap(value, query='')", "An IPv6 address in brackets; anything else as it is.",
    function(value) return wrap(checked(value)) end,
  },
  { "ipmath(value, amount)", "The address that many further on.", ipmath },
  {
    "ipsubnet(value, query='', index=None)",
    "How many subnets of a prefix length a network has, one of them, or the network around an address.",
    subnets.ipsubnet,
  },
  { "nthhost(value, query='')", "The address at an index of a network.", nthhost },
  { "next_nth_usable(value, offset)", "The address that many further on, if a host may have it.", nth_usable(1) },
  { "previous_nth_usable(value, offset)", "The address that many back, if a host may have it.", nth_usable(-1) },
  { "network_in_network(value, test)", "Whether a network holds an address or network.", network_in_network },
  { "network_in_usable(value, test)", "The same, without its network and broadcast addresses.", network_in_usable },
  { "reduce_on_network(value, network)", "The addresses of a list that are in a network.", reduce_on_network },
  {
    "cidr_merge(value, action='merge')", "The fewest networks that cover a list; with 'span', one network.",
    subnets.cidr_merge,
  },
  { "ip4_hex(arg, delimiter='')", "An IPv4 address in hexadecimal.", ip4_hex },
  { "usable_range(ip)", "A dict of all the addresses of a network, and their number.", usable_range },
  { "slaac(value, query='')", "The address that a MAC address gets in an IPv6 network.", slaac },
  {
    "hwaddr(value, query='')", "A MAC address, checked or in a style such as 'linux' or 'cisco'.", hardware.hwaddr,
    aliases = { "macaddr" },
  },
}

for _, entry in ipairs(entries) do
  entry.collection = "ansible.utils"
end
return entries
