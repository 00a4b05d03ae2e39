-- Filters that order and group items.
local expect = require("filters.shared.expect")
local keys = require("filters.shared.keys")
local py = require("runtime.py")

---@param attribute any one, or several between commas
---@param case_sensitive any
---@return Getter
local function sort_key(attribute, case_sensitive)
  local getters = {}
  for name in (type(attribute) == "string" and attribute .. "," or ""):gmatch("(.-),") do
    getters[#getters + 1] = keys.comparable(name, case_sensitive)
  end
  local first = getters[1] or keys.comparable(attribute, case_sensitive)
  return function(item)
    local key = first(item)
    if #getters < 2 and (type(key) == "string" or py.is_number(key)) then
      return key
    end
    -- Within a list, equal values need no order of their own.
    local several = py.list({ key })
    for i = 2, #getters do
      several[i] = getters[i](item)
    end
    return several
  end
end

local function sort(value, reverse, case_sensitive, attribute)
  return py.sorted(py.items(value), sort_key(attribute, case_sensitive), py.truthy(reverse))
end

local function dictsort(dict, case_sensitive, by, reverse)
  local position = expect.choice({ key = 0, value = 1 }, by, "by")
  return py.sorted(py.call_filter("items", { dict }), keys.comparable(position, case_sensitive), py.truthy(reverse))
end

local GROUP_FIELDS = { grouper = 1, list = 2 }

local function groupby(value, attribute, default, case_sensitive)
  local key_of, label_of = keys.comparable(attribute, case_sensitive, default), keys.getter(attribute, default)
  local groups, members, latest = py.list(), nil, nil
  for _, item in ipairs(py.sorted(py.items(value), key_of)) do
    local key = key_of(item)
    if not members or not py.equal(key, latest) then
      members, latest = py.list(), key
      groups[#groups + 1] = py.tuple({ label_of(item), members, fields = GROUP_FIELDS })
    end
    members[#members + 1] = item
  end
  return groups
end

---@param beats fun(a: any, b: any): boolean
local function extreme(beats)
  return function(value, case_sensitive, attribute)
    local items, key_of = py.items(value), keys.comparable(attribute, case_sensitive)
    if #items == 0 then
      return py.undefined("an empty sequence has no least or greatest item")
    end
    local best, best_key = items[1], key_of(items[1])
    for i = 2, #items do
      local key = key_of(items[i])
      if beats(key, best_key) then
        best, best_key = items[i], key
      end
    end
    return best
  end
end

local function reverse(value)
  return py.slice(type(value) == "string" and value or py.to_list(value), nil, nil, -1)
end

local function version_sort(value, descending)
  local loose = require("tests.shared.versions").loose
  return py.sorted(py.items(value), function(item) return loose(expect.text(item, "each item")) end,
    py.truthy(descending))
end

return {
  {
    "sort(items, reverse=False, case_sensitive=False, attribute=None)",
    "The items in order, or in that of one or more attributes between commas.", sort,
  },
  {
    "dictsort(dict, case_sensitive=False, by='key', reverse=False)",
    "The pairs of key and value, in order of key or value.", dictsort,
  },
  {
    "groupby(items, attribute, default=None, case_sensitive=False)",
    "Sorted pairs of an attribute's value (grouper) and the items that have it (list).", groupby,
  },
  { "min(items, case_sensitive=False, attribute=None)", "The least item.", extreme(py.less) },
  { "max(items, case_sensitive=False, attribute=None)", "The greatest item.", extreme(py.greater) },
  { "reverse(items)", "The items or characters from last to first.", reverse },
  {
    "version_sort(items, reverse=False)", "Version strings from oldest to newest.", version_sort,
    collection = "community.general",
  },
}
