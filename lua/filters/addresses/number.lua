-- An integer of any size with Lua's operators, since an IPv6 address needs 128 bits.
local native = require("runtime.native")
local py = require("runtime.py")

---@class WideNumber
---@field value any the integer as templates know it
local Number = {}
Number.__index = Number

---@param value any an integer as templates know it
---@return WideNumber
function Number.of(value)
  return getmetatable(value) == Number and value or setmetatable({ value = value }, Number)
end

---@param exponent integer
---@return WideNumber
function Number.power_of_two(exponent)
  return Number.of(py.binary("**", 2, exponent))
end

---@param value any an integer or its digits
---@return WideNumber?
function Number.read(value)
  value = type(value) == "string" and native.parse_int(require("runtime.text").trimmed(value), 10) or value
  return py.kind(value) == "int" and Number.of(value) or nil
end

---@param bytes string most significant first
---@return WideNumber
function Number.from_bytes(bytes)
  return Number.of(native.parse_int(("%02x"):rep(#bytes):format(bytes:byte(1, -1)), 16))
end

---@param count integer a multiple of 4
---@return string
function Number:bytes(count)
  local bytes, rest = "", self
  while #bytes < count do
    bytes, rest = (">I4"):pack((rest % (1 << 32)).value) .. bytes, rest // (1 << 32)
  end
  return bytes
end

for event, symbol in pairs({ __add = "+", __sub = "-", __mul = "*", __idiv = "//", __mod = "%" }) do
  Number[event] = function(a, b) return Number.of(py.binary(symbol, Number.of(a).value, Number.of(b).value)) end
end

-- Lua asks __eq only if both sides are tables.
for event, compare in pairs({ __eq = py.equal, __lt = py.less, __le = py.less_or_equal }) do
  Number[event] = function(a, b) return compare(Number.of(a).value, Number.of(b).value) end
end

return Number
