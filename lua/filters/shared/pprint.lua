-- The pprint filter as ansible-core has it: repr(), with only long text broken into lines.
local lines_of = require("methods.shared.strings").lines
local py = require("runtime.py")

local WIDTH = 80

---@param text string
---@return string[] pieces each quoted, and short enough for a bracket before it and after the last
local function quoted_pieces(text)
  local pieces, lines = {}, lines_of(text, true)
  for i, line in ipairs(lines) do
    local current = ""
    for word, after in line:gmatch("(%S*%s*)()") do
      local room = WIDTH - (i == #lines and after > #line and 2 or 1)
      if current ~= "" and py.len(py.repr(current .. word)) > room then
        pieces[#pieces + 1], current = py.repr(current), ""
      end
      current = current .. word
    end
    pieces[#pieces + 1] = py.repr(current)
  end
  return pieces
end

---@param value any
---@return string
return function(value)
  local whole = py.repr(value)
  local pieces = type(value) == "string" and py.len(whole) > WIDTH and quoted_pieces(value) or {}
  return #pieces > 1 and "(" .. table.concat(pieces, "\n ") .. ")" or whole
end
