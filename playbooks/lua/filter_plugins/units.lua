local filters = {}

local UNITS = { { "d", 86400 }, { "h", 3600 }, { "m", 60 }, { "s", 1 } }

---5400 | duration gives 1h30m.
---@param seconds integer
---@param separator string?
---@return string
function filters.duration(seconds, separator)
  local parts = {}
  for _, unit in ipairs(UNITS) do
    local letter, length = unit[1], unit[2]
    if seconds >= length then
      parts[#parts + 1] = seconds // length .. letter
      seconds = seconds % length
    end
  end
  return #parts > 0 and table.concat(parts, separator) or "0s"
end

return filters
