-- What ipaddr('NAME') asks about an address. Which of False and None means "no" follows ansible.utils.
local Network = require("filters.addresses.network")
local Number = require("filters.addresses.number")
local py = require("runtime.py")

local PRIVATE = "10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 239.0.0.0/8 "
  .. "fc00::/7 fec0::/10 " .. Network.LINK_LOCAL
local IPV4_SIZE = 1 << 32
local IPV4_MAPPED = Number.of(0xFFFF * IPV4_SIZE)

---Each gets the network, and the text that it was read from.
---@type table<string, fun(network: Network, given: string): any>
local queries = {
  bool = function() return true end,
  cidr = function(network) return network:cidr() end,
  hostmask = Network.hostmask,
  netmask = Network.netmask,
  network = function(network) return network:text(network.first) end,
  network_netmask = function(network) return network:text(network.first) .. " " .. network:netmask() end,
  network_wildcard = function(network) return network:text(network.first) .. " " .. network:hostmask() end,
  prefix = function(network) return network.prefix end,
  size = function(network) return network.size.value end,
  subnet = function(network) return network:cidr(network.first) end,
  version = function(network) return network.version end,
}

local function names_network(network)
  return network.host_bits > 1 and network.address == network.first
end

local function alone(network)
  return Network.new(network.version, network.address)
end

queries[""] = function(network)
  return network.is_bare and network:text() or network:cidr()
end

function queries.address(network)
  return (network.version == 6 or not names_network(network)) and network:text() or nil
end

queries["address/prefix"] = function(network)
  return not names_network(network) and (network.host_bits < 2 or network.address ~= network.last) and network:cidr()
end

function queries.host(network)
  return not names_network(network) and network:cidr() or nil
end

queries["ip/prefix"] = function(network)
  return network.host_bits > 0 and queries.host(network) or nil
end

function queries.ip_netmask(network)
  return queries["ip/prefix"](network) and network:text() .. " " .. network:netmask()
end

function queries.ip_wildcard(network)
  return queries["ip/prefix"](network) and network:text() .. " " .. network:hostmask()
end

function queries.broadcast(network)
  return network.host_bits > 1 and network:text(network.last) or nil
end

function queries.net(network)
  return network.host_bits > 0 and network.address == network.first and network:cidr() or nil
end

function queries.type(network)
  return queries.net(network) and "network" or "address"
end

function queries.int(network)
  return network.is_bare and network.address.value or py.str(network.address.value) .. "/" .. network.prefix
end

function queries.wrap(network, given)
  if network.version == 4 then
    return given
  end
  return "[" .. network:text() .. "]" .. (network.is_bare and "" or "/" .. network.prefix)
end

function queries.revdns(network)
  local labels, bytes = {}, network.address:bytes(Network.BITS[network.version] // 8):reverse()
  for i, byte in ipairs({ bytes:byte(1, -1) }) do
    labels[i] = network.version == 4 and byte or ("%x.%x"):format(byte & 15, byte >> 4)
  end
  return table.concat(labels, ".") .. (network.version == 4 and ".in-addr.arpa." or ".ip6.arpa.")
end

function queries.ipv4(network, given)
  if network.version == 4 then
    return given
  end
  return network:is_within("::/96 ::ffff:0:0/96")
    and Network.new(4, network.address % IPV4_SIZE, network.prefix - 96):cidr()
end

function queries.ipv6(network, given)
  return network.version == 6 and given or Network.new(6, IPV4_MAPPED + network.address, network.prefix + 96):cidr()
end

function queries.peer(network)
  local first, last = network:usable()
  if network.is_bare or network.host_bits == 0 or network.host_bits > 2 then
    py.fail("%s is not a point-to-point network", network:cidr())
  elseif network.address ~= first and network.address ~= last then
    py.fail("%s is the network or broadcast address, which has no peer", network:cidr())
  end
  return network:text(network.address == first and last or first)
end

function queries.size_usable(network)
  local first, last = network:usable()
  return network.host_bits > 0 and (last - first + 1).value or 0
end

---@param answer fun(network: Network, first: WideNumber, last: WideNumber): string?
local function about_usable(answer)
  return function(network)
    if network.is_bare then
      py.fail("%s is not a network: it has no prefix length", network:text())
    end
    return network.host_bits > 0 and answer(network, network:usable()) or nil
  end
end

local function neighbour(step)
  return about_usable(function(network, first, last)
    local address = network.address + step
    return first <= address and address <= last and network:text(address)
  end)
end

queries.first_usable = about_usable(function(network, first) return network:text(first) end)
queries.last_usable = about_usable(function(network, _, last) return network:text(last) end)
queries.range_usable = about_usable(function(network, first, last)
  return network:text(first) .. "-" .. network:text(last)
end)
queries.next_usable = neighbour(1)
queries.previous_usable = neighbour(-1)

local function is_public(network)
  return not alone(network):is_within(("%s %s %s"):format(PRIVATE, Network.LOOPBACK, Network.MULTICAST))
    and not Network.mask_lengths(network.version, network.address)
    and not select(2, Network.mask_lengths(network.version, network.address))
end

for name, holds in pairs({
  ["link-local"] = function(network) return alone(network):is_within(Network.LINK_LOCAL) end,
  loopback = function(network) return alone(network):is_within(Network.LOOPBACK) end,
  multicast = function(network) return network:is_within(Network.MULTICAST) end,
  unicast = function(network) return not network:is_within(Network.MULTICAST) end,
  private = function(network) return network:is_within(PRIVATE) end,
  public = is_public,
}) do
  queries[name] = function(network, given) return holds(network) and given or nil end
end

queries["6to4"] = function(network, given)
  if queries.net(network) then
    return false
  elseif network.version == 6 then
    return network:is_within("2002::/16") and given
  end
  return (is_public(network) or alone(network):is_within(PRIVATE))
    and ("2002:%02x%02x:%02x%02x::1/48"):format(network.address:bytes(4):byte(1, 4))
end

for alias, name in pairs({
  gateway = "address/prefix", gw = "address/prefix", ["host/prefix"] = "address/prefix", hostnet = "address/prefix",
  router = "address/prefix", ip = "address", lo = "loopback", network_id = "network", ["network/prefix"] = "subnet",
  v4 = "ipv4", v6 = "ipv6", wildcard = "hostmask",
}) do
  queries[alias] = queries[name]
end

return queries
