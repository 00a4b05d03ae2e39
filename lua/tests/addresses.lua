-- The tests of ansible.utils for IP addresses. They are stricter than its filters.
local expect = require("filters.shared.expect")
local hardware = require("filters.addresses.hardware")
local Network = require("filters.addresses.network")
local py = require("runtime.py")

local PRIVATE = "0.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 "
  .. "198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 :: 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 "
  .. Network.LOOPBACK .. " " .. Network.LINK_LOCAL
local RESERVED = "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9"

---@param value any
---@return Network? network nil for a short or padded form, and for an address with a prefix
local function network_of(value)
  local network = type(value) == "string" and Network.read(value)
  if network and not network.from_integer and network.address == network.first
    and (network.version == 6 or value:match("^[^/]*") == network:text()) then
    return network
  end
end

local function address_of(value)
  local network = network_of(value)
  return network and network.is_bare and network or nil
end

local function of_version(read, version)
  return function(value)
    local network = read(value)
    return network ~= nil and (not version or network.version == version)
  end
end

local function within(ranges)
  return function(value)
    local address = address_of(value)
    return address ~= nil and address:is_within(ranges)
  end
end

local function is_mask(position)
  return function(value)
    local address = address_of(value)
    local length = address and address.version == 4 and select(position, Network.mask_lengths(4, address.address))
    return length and length > 0 and length < 32 or false
  end
end

local function in_network(value, network)
  local inner, outer = network_of(value), network_of(network)
  return inner ~= nil and outer ~= nil and outer:contains(inner)
end

local function count_networks(value, networks)
  local count = 0
  for _, network in ipairs(expect.sequence(networks, "networks")) do
    count = count + (in_network(value, py.defined(network)) and 1 or 0)
  end
  return count
end

local function is_public(value)
  return address_of(value) ~= nil and not within(PRIVATE .. " 100.64.0.0/10")(value)
end

local entries = {
  { "ip(ip)", "An IP address or network.", of_version(network_of) },
  { "ipv4(ip)", "An IPv4 address or network.", of_version(network_of, 4) },
  { "ipv6(ip)", "An IPv6 address or network.", of_version(network_of, 6) },
  { "ip_address(ip)", "An IP address.", of_version(address_of) },
  { "ipv4_address(ip)", "An IPv4 address.", of_version(address_of, 4) },
  { "ipv6_address(ip)", "An IPv6 address.", of_version(address_of, 6) },
  { "ipv4_netmask(mask)", "An IPv4 netmask, such as 255.255.255.0.", is_mask(1) },
  { "ipv4_hostmask(mask)", "An IPv4 hostmask, such as 0.0.0.255.", is_mask(2) },
  { "ipv6_ipv4_mapped(ip)", "An IPv4 address mapped into IPv6.", within("::ffff:0:0/96") },
  { "ipv6_sixtofour(ip)", "A 6to4 address.", within("2002::/16") },
  { "ipv6_teredo(ip)", "A Teredo address.", within("2001::/32") },
  { "loopback(ip)", "A loopback address.", within(Network.LOOPBACK) },
  { "multicast(ip)", "A multicast address.", within(Network.MULTICAST) },
  { "private(ip)", "An address that is not reached over the Internet.", within(PRIVATE) },
  { "public(ip)", "An address that is reached over the Internet.", is_public },
  { "reserved(ip)", "An address that the IETF has reserved.", within(RESERVED) },
  { "unspecified(ip)", "0.0.0.0 or ::.", within("0.0.0.0 ::") },
  { "in_network(ip, network)", "An address or network inside a network.", in_network, aliases = { "subnet_of" } },
  { "supernet_of(network_a, network_b)", "A network that holds another.", function(a, b) return in_network(b, a) end },
  {
    "in_any_network(ip, networks)", "Inside at least one of the networks.",
    function(value, networks) return count_networks(value, networks) > 0 end,
  },
  {
    "in_one_network(ip, networks)", "Inside exactly one of the networks.",
    function(value, networks) return count_networks(value, networks) == 1 end,
  },
  { "mac(mac)", "A MAC address.", function(value) return hardware.read(expect.text(value)) ~= nil end },
}

for _, entry in ipairs(entries) do
  entry.collection = "ansible.utils"
end
return entries
