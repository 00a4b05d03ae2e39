-- Lists as sets. Ansible promises no order; here items keep theirs, except that integers ascend.
local keys = require("filters.shared.keys")
local py = require("runtime.py")
local Set = require("filters.shared.set")

---@param value any
---@return boolean
local function is_unhashable(value)
  local kind = py.kind(value)
  return kind == "list" or kind == "dict"
end

local function unique(value, case_sensitive, attribute)
  local items, seen, kept = py.items(value), Set.new(), py.list()
  -- Ansible tells cases apart as soon as a list holds other lists or dicts.
  for i = 1, case_sensitive == py.None and attribute == py.None and #items or 0 do
    if is_unhashable(items[i]) then
      case_sensitive = true
    end
  end
  local key_of = keys.comparable(attribute, case_sensitive)
  for i = 1, #items do
    if seen:add(key_of(items[i])) then
      kept[#kept + 1] = items[i]
    end
  end
  return kept
end

---Small integers come out of Python's sets in order, and playbooks lean on that.
---@param items any[]
---@return any[]
local function in_set_order(items)
  for _, item in ipairs(items) do
    if math.type(item) ~= "integer" then
      return items
    end
  end
  table.sort(items)
  return items
end

---@param keeps fun(in_left: boolean, in_right: boolean): boolean
local function operation(keeps)
  return function(left, right)
    local in_left, in_right, seen, kept = Set.new(left), Set.new(right), Set.new(), py.list()
    for _, side in ipairs({ left, right }) do
      for _, item in ipairs(py.items(side)) do
        if keeps(in_left:has(item), in_right:has(item)) and seen:add(item) then
          kept[#kept + 1] = item
        end
      end
    end
    return in_set_order(kept)
  end
end

return {
  { "unique(items, case_sensitive=None, attribute=None)", "The items without repeats.", unique },
  { "union(a, b)", "The items of either list, once each.", operation(function() return true end) },
  { "intersect(a, b)", "The items that both lists have.", operation(function(a, b) return a and b end) },
  { "difference(a, b)", "The items that the second list lacks.", operation(function(_, b) return not b end) },
  {
    "symmetric_difference(a, b)", "The items that just one of the lists has.",
    operation(function(a, b) return a ~= b end),
  },
}
