-- Python's backslash escapes in a quoted string.
local problem = require("runtime.problem")

local SIMPLE = {
  a = "\a", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t", v = "\v",
  ["\\"] = "\\", ["'"] = "'", ['"'] = '"', ["\n"] = "",
}
local HEX_DIGITS = { x = 2, u = 4, U = 8 }

---@param letter string
---@param following string the hexadecimal digits after it
---@return string?
local function unescape(letter, following)
  local count = HEX_DIGITS[letter]
  if count then
    local code = #following >= count and tonumber(following:sub(1, count), 16)
    if not code or code > 0x10FFFF then
      problem.raise("syntax", "\\%s must be followed by a character's %d hexadecimal digits", letter, count)
    end
    return utf8.char(code) .. following:sub(count + 1)
  end
  local octal, rest = (letter .. following):match("^([0-7][0-7]?[0-7]?)(.*)")
  if octal then
    return utf8.char(tonumber(octal, 8)) .. rest
  end
  return SIMPLE[letter] and SIMPLE[letter] .. following
end

---@param quoted string without its quotes
---@return string
return function(quoted)
  return (quoted:gsub("\\(.)(%x*)", unescape))
end
