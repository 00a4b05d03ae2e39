-- An IP address with a prefix length, read as leniently as Python's netaddr reads it.
local native = require("runtime.native")
local Number = require("filters.addresses.number")
local py = require("runtime.py")

---@class Network
---@field version 4|6
---@field address WideNumber
---@field prefix integer
---@field host_bits integer
---@field size WideNumber
---@field first WideNumber
---@field last WideNumber
---@field is_bare boolean? whether it was written without a prefix
---@field from_integer boolean?
local Network = {}
Network.__index = Network
Network.BITS = { [4] = 32, [6] = 128 }
local BITS = Network.BITS

---@param version 4|6
---@param address WideNumber
---@param prefix integer? by default, that of one address
---@return Network? network nil if the address or the prefix is out of range
function Network.new(version, address, prefix)
  local host_bits = BITS[version] - (prefix or BITS[version])
  if host_bits < 0 or address < 0 or address >= Number.power_of_two(BITS[version]) then
    return nil
  end
  local size = Number.power_of_two(host_bits)
  local first = address - address % size
  return setmetatable({
    version = version, address = address, prefix = prefix or BITS[version], is_bare = not prefix,
    host_bits = host_bits, size = size, first = first, last = first + size - 1,
  }, Network)
end

---@param text string
---@return 4|6|nil version
---@return WideNumber?
local function read_address(text)
  if text:find(":", 1, true) then
    local bytes = native.pack_ipv6(text)
    return bytes ~= py.None and 6 or nil, bytes ~= py.None and Number.from_bytes(bytes) or nil
  end
  local number, shift = 0, 32
  for part in (text .. "."):gmatch("([^.]*)%.") do
    local octet = tonumber(part:match("^%s*%d+%s*$") or 256)
    if octet > 255 or shift == 0 then
      return nil
    end
    shift = shift - 8
    number = number | octet << shift
  end
  return 4, Number.of(number)
end

---The prefix length that a netmask or a hostmask stands for.
---@param version 4|6
---@param mask WideNumber
---@return integer? as_netmask
---@return integer? as_hostmask
function Network.mask_lengths(version, mask)
  local function length_of(size)
    local bits = py.call(py.attribute((size - 1).value, "bit_length"), {})
    return Number.power_of_two(bits) == size and BITS[version] - bits or nil
  end
  return length_of(Number.power_of_two(BITS[version]) - mask), length_of(mask + 1)
end

local function read_prefix(version, text)
  if text:find("^%s*%d+%s*$") then
    return math.tointeger(tonumber(text))
  end
  local mask_version, mask = read_address(text)
  if mask_version == version then
    local as_netmask, as_hostmask = Network.mask_lengths(version, mask)
    return as_netmask or as_hostmask
  end
end

local function from_integer(number, prefix, version)
  local network = version ~= 6 and Network.new(4, number, prefix) or Network.new(6, number, prefix)
  if network then
    network.from_integer = true
  end
  return network
end

---@param value any
---@param version integer? settles which kind of address a small integer is
---@return Network?
function Network.read(value, version)
  local text = py.kind(value) == "int" and value ~= 0 and py.str(value) or value
  if type(text) ~= "string" then
    return nil
  elseif text:find("^%d+$") then
    return from_integer(Number.read(text), nil, version)
  end
  local address_text, slash, prefix_text = text:match("^([^/]*)(/?)(.*)$")
  local found_version, address = read_address(address_text)
  local prefix = found_version and slash ~= "" and read_prefix(found_version, prefix_text) or nil
  local network = found_version and (prefix or slash == "") and Network.new(found_version, address, prefix)
  if not network and text:find("^%d+/%d%d?%d?$") then
    return from_integer(Number.read(address_text), tonumber(prefix_text))
  end
  return network or nil
end

---@param address WideNumber? by default, its own
---@return string
function Network:text(address)
  local bytes = (address or self.address):bytes(BITS[self.version] // 8)
  return self.version == 6 and native.unpack_ipv6(bytes) or ("%d.%d.%d.%d"):format(bytes:byte(1, 4))
end

---@param address WideNumber? by default, its own
---@return string
function Network:cidr(address)
  return self:text(address) .. "/" .. self.prefix
end

---@return string
function Network:netmask()
  return self:text(Number.power_of_two(BITS[self.version]) - self.size)
end

---@return string
function Network:hostmask()
  return self:text(self.size - 1)
end

---The addresses that hosts may have: all but the first and last, unless there are only two.
---@return WideNumber first
---@return WideNumber last
function Network:usable()
  local margin = self.host_bits > 1 and 1 or 0
  return self.first + margin, self.last - margin
end

---@param index WideNumber from the end if negative
---@return WideNumber?
function Network:nth(index)
  local address = (index < 0 and self.last + 1 or self.first) + index
  return self.first <= address and address <= self.last and address or nil
end

---@param other Network
---@return boolean
function Network:contains(other)
  return self.version == other.version and self.first <= other.first and other.last <= self.last
end

local known_ranges = {}

---@param ranges string networks between spaces
---@return boolean
function Network:is_within(ranges)
  for range in ranges:gmatch("%S+") do
    known_ranges[range] = known_ranges[range] or Network.read(range)
    if known_ranges[range]:contains(self) then
      return true
    end
  end
  return false
end

Network.LOOPBACK = "127.0.0.0/8 ::1"
Network.MULTICAST = "224.0.0.0/4 ff00::/8"
Network.LINK_LOCAL = "169.254.0.0/16 fe80::/10"

return Network
