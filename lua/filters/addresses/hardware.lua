-- MAC addresses.
local expect = require("filters.shared.expect")
local py = require("runtime.py")

local hardware = {}
local OCTETS = ("%02x"):rep(6)

-- The format of the six octets in each style.
local STYLES = {
  bare = OCTETS:upper(), cisco = ("%02x%02x"):rep(3, "."), eui48 = ("%02X"):rep(6, "-"), linux = ("%02x"):rep(6, ":"),
  postgresql = ("%02x%02x%02x"):rep(2, ":"), unix = ("%x"):rep(6, ":"),
}
STYLES.win, STYLES.pgsql, STYLES.psql = STYLES.eui48, STYLES.postgresql, STYLES.postgresql

---@param value any
---@return integer?
function hardware.read(value)
  if type(value) ~= "string" or not value:find("^%x[%x:.-]*%x$") then
    return nil
  end
  local _, separators = value:gsub("%X", "")
  local width, number = 12 // (separators + 1), 0
  for group in value:gmatch("%x*") do
    if #group == 0 or #group > width or (#group < width and separators < 2) or width * (separators + 1) ~= 12 then
      return nil
    end
    number = number << 4 * width | tonumber(group, 16)
  end
  return width % 2 == 0 and number or nil
end

---@param value any
---@param query any
---@return any
function hardware.hwaddr(value, query)
  local number = hardware.read(value)
  if not number then
    return query ~= "" and query ~= "bool" and py.fail("%s is not a hardware address", py.repr(value)) or nil
  end
  local answers = { [""] = value, bool = true, int = number }
  for name, format in pairs(STYLES) do
    answers[name] = format:format((">I6"):pack(number):byte(1, 6))
  end
  return expect.choice(answers, query, "the query")
end

return hardware
