-- Dividing networks, and putting them together.
local expect = require("filters.shared.expect")
local Network = require("filters.addresses.network")
local Number = require("filters.addresses.number")
local py = require("runtime.py")

local subnets = {}

---One of the networks around an address, from the one of `prefix` to the one of two addresses.
local function enclosing(network, prefix, index)
  index = (index or Number.of(0)).value
  local chosen = math.type(index) and (index < 0 and network.prefix or prefix) + index
  local found = chosen and chosen >= prefix and Network.new(network.version, network.address, chosen)
  return found and found:cidr(found.first) or false
end

local function divided(network, prefix, index)
  if prefix < network.prefix then
    py.fail("a /%d is larger than %s", prefix, network:cidr(network.first))
  end
  local part = Network.new(network.version, network.first, prefix)
  if not index then
    return py.str((network.size // part.size).value)
  end
  local first = network:nth(index * part.size)
  return first and part:cidr(first) or false
end

---@param value any
---@param query any a prefix length, or a network around the value
---@param index any
---@return string|false
function subnets.ipsubnet(value, query, index)
  local network = Network.read(value)
  query = py.str(query)
  if not network or query == "" then
    return network and network:cidr(network.first) or false
  elseif query:find("^%d+$") then
    local prefix = tonumber(query)
    return prefix <= Network.BITS[network.version]
      and (network.host_bits == 0 and enclosing or divided)(network, prefix, Number.read(index))
  end
  local outer = Network.read(query) or py.fail("'%s' is neither a prefix length nor a network", query)
  if not outer:contains(network) then
    py.fail("%s is not in %s", network:cidr(), query)
  end
  return py.str(((network.first - outer.first) // network.size + 1).value)
end

---@param network Network
---@return Network? parent the network of twice the size that holds it
local function parent_of(network)
  return network.prefix > 0 and Network.new(network.version, network.first, network.prefix - 1) or nil
end

local function comes_before(a, b)
  if a.version ~= b.version then
    return a.version < b.version
  end
  return a.first < b.first or (a.first == b.first and a.prefix < b.prefix)
end

local function merged(networks)
  local kept = {}
  table.sort(networks, comes_before)
  for _, network in ipairs(networks) do
    if #kept == 0 or not kept[#kept]:contains(network) then
      while #kept > 0 and kept[#kept].prefix == network.prefix and network.prefix > 0
        and parent_of(network):contains(kept[#kept]) do
        kept[#kept], network = nil, parent_of(network)
      end
      kept[#kept + 1] = network
    end
  end
  for i, network in ipairs(kept) do
    kept[i] = network:cidr(network.first)
  end
  return py.list(kept)
end

local function spanned(networks)
  local span = networks[1]
  for _, network in ipairs(networks) do
    while not span:contains(network) do
      span = parent_of(span) or py.fail("IPv4 and IPv6 networks have no common span")
    end
  end
  return span and span:cidr(#networks > 1 and span.first or nil)
end

---@param values any
---@param action any
---@return any
function subnets.cidr_merge(values, action)
  local networks = {}
  for i, value in ipairs(expect.sequence(values)) do
    networks[i] = Network.read(py.defined(value)) or py.fail("%s is not an address or a network", py.repr(value))
  end
  return expect.choice({ merge = merged, span = spanned }, action, "action")(networks)
end

return subnets
