-- Python's int() and float(). Both give nil for a value that has no such reading.
local native = require("runtime.native")
local py = require("runtime.py")

local numerals = {}
local PREFIXES = { ["0b"] = 2, ["0o"] = 8, ["0x"] = 16 }
local SPECIAL_FLOATS = { inf = math.huge, infinity = math.huge, nan = 0 / 0 }

---@param text string
---@return integer sign
---@return string rest in lower case, without white space around it
local function split_sign(text)
  local sign, rest, after = text:match("^%s*()"), text:match("^%s*[+-]?(%S*)()")
  return text:sub(sign, sign) == "-" and -1 or 1, text:find("%S", after) and "" or rest:lower()
end

---@param text string
---@param digit string a character class
---@return string? text nil if an underscore is not between two digits
local function without_underscores(text, digit)
  local bare = text:gsub("(" .. digit .. ")_%f" .. digit, "%1")
  return not bare:find("_", 1, true) and bare or nil
end

---@param text string
---@param base integer 0 reads the base from the prefix
---@return any? integer
function numerals.parse_integer(text, base)
  if base == 10 and #text < 19 and text:find("^%d+$") then
    return tonumber(text)
  end
  local sign, digits = split_sign(text)
  local prefixed = PREFIXES[digits:sub(1, 2)]
  if prefixed and (base == prefixed or base == 0) then
    base, digits = prefixed, digits:match("^.._?(.*)")
  elseif base == 0 and not digits:find("^0[0_]*[1-9]") then
    base = 10
  end
  local bare = without_underscores(digits, "[%w]")
  if not bare or base < 2 or base > 36 or not bare:find("^%w+$") or not tonumber(bare, base) then
    return nil
  end
  local integer = native.parse_int((sign < 0 and "-" or "") .. bare, base)
  return integer ~= py.None and integer or nil
end

---@param value any
---@return number?
function numerals.to_float(value)
  if type(value) ~= "string" then
    local number = py.to_number(value)
    return number and number * 1.0
  end
  local sign, rest = split_sign(value)
  local bare = without_underscores(rest, "[%d]")
  local is_decimal = bare and not bare:find("[^%d.e+-]") and bare:find("^[%d.]")
  local number = SPECIAL_FLOATS[rest] or is_decimal and tonumber(bare:find("[.e]") and bare or bare .. ".0")
  return number and sign * number or nil
end

---@param number number
---@return any? integer rounded toward zero, of any size
function numerals.truncate(number)
  if number ~= number or math.abs(number) == math.huge then
    return nil
  end
  local whole = number < 0 and math.ceil(number) or math.floor(number)
  return math.tointeger(whole) or native.parse_int(("%.0f"):format(whole), 10)
end

return numerals
