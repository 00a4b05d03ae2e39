-- Tests of truth, and of lists as sets.
local py = require("runtime.py")
local Set = require("filters.shared.set")

local FALSE_WORDS = { n = true, no = true, off = true, ["0"] = true, ["false"] = true, f = true }

local function truthy(value, convert_bool)
  if py.truthy(convert_bool) and type(value) == "string" and FALSE_WORDS[value:lower():match("^%s*(%w+)%s*$")] then
    return false
  end
  return py.truthy(value)
end

---@param wanted boolean
---@return boolean
local function has_item_that_is(wanted, value)
  for _, item in ipairs(py.items(value)) do
    if py.truthy(item) == wanted then
      return true
    end
  end
  return false
end

local function subset(part, whole)
  local members = Set.new(whole)
  for _, item in ipairs(py.items(part)) do
    if not members:has(item) then
      return false
    end
  end
  return true
end

return {
  { "truthy(value, convert_bool=False)", "Whether the value is true; convert_bool reads words such as no.", truthy },
  {
    "falsy(value, convert_bool=False)", "Whether the value is false; convert_bool reads words such as no.",
    function(value, convert_bool) return not truthy(value, convert_bool) end,
  },
  { "any(items)", "Whether some item is true.", function(items) return has_item_that_is(true, items) end },
  { "all(items)", "Whether every item is true.", function(items) return not has_item_that_is(false, items) end },
  {
    "contains(container, value)", "Whether the list, dict or string holds the value.",
    function(container, value) return py.is_in(value, container) end,
  },
  { "subset(a, b)", "Whether the second list has every item of the first.", subset, aliases = { "issubset" } },
  {
    "superset(a, b)", "Whether the first list has every item of the second.",
    function(whole, part) return subset(part, whole) end, aliases = { "issuperset" },
  },
  {
    "nan(value)", "Whether the value is the float that is not a number.",
    function(value) return value ~= value end, aliases = { "isnan" },
  },
}
