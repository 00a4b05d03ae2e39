-- Filters that pick or transform each item of a list.
local keys = require("filters.shared.keys")
local py = require("runtime.py")
local registry = require("runtime.registry")

local truthy = py.truthy

---A function of one item that runs the filter or test which `args` names, with the rest of them.
---@param family Family
---@param args any[]
---@param first integer where the name is
---@param options Dict
---@return fun(item: any): any
local function applier(family, args, first, options)
  local entry = registry.get(family, args[first])
  local kwargs = options:len() > 0 and options or nil
  return function(item)
    return registry.call(entry, table.move(args, first + 1, #args, 2, { item }), kwargs)
  end
end

---@param args any[]
---@param options Dict
---@return Getter
local function mapper(args, options)
  if #args > 0 then
    return applier("filter", args, 1, options)
  elseif not options:has("attribute") then
    py.fail("needs the name of a filter, or attribute=")
  end
  for name in options:each() do
    if name ~= "attribute" and name ~= "default" then
      py.fail("there is no argument '%s'", name)
    end
  end
  return keys.getter(options:get("attribute"), options:get("default"))
end

local function map(value, args, options)
  local mapped = py.list()
  if truthy(value) then
    local items, transform = py.items(value), mapper(args, options)
    for i = 1, #items do
      mapped[i] = transform(items[i])
    end
  end
  return mapped
end

---@param wanted boolean whether the items that pass the test are kept
---@param by_attribute boolean
local function selector(wanted, by_attribute)
  local name_at = by_attribute and 2 or 1
  return function(value, args, options)
    local kept = py.list()
    if not truthy(value) then
      return kept
    elseif by_attribute and #args == 0 then
      py.fail("needs the name of an attribute")
    end
    local items, get = py.items(value), keys.getter(by_attribute and args[1] or py.None)
    local test = #args >= name_at and applier("test", args, name_at, options) or truthy
    for i = 1, #items do
      if truthy(test(get(items[i]))) == wanted then
        kept[#kept + 1] = items[i]
      end
    end
    return kept
  end
end

local function extract(key, container, morekeys)
  local value = py.item(container, key)
  if morekeys ~= py.None then
    for _, step in ipairs(py.kind(morekeys) == "list" and morekeys or { morekeys }) do
      value = py.item(value, step)
    end
  end
  return value
end

return {
  {
    "map(items, *filter, **options)",
    "Each item through the named filter, or its attribute= with an optional default=.", map,
  },
  { "select(items, *test, **options)", "The items that pass the named test, or are true.", selector(true, false) },
  { "reject(items, *test, **options)", "The items that fail the named test, or are false.", selector(false, false) },
  {
    "selectattr(items, *attribute_and_test, **options)",
    "The items whose attribute passes the named test, or is true.", selector(true, true),
  },
  {
    "rejectattr(items, *attribute_and_test, **options)",
    "The items whose attribute fails the named test, or is false.", selector(false, true),
  },
  { "extract(key, container, morekeys=None)", "The container's value at the key, and then at further keys.", extract },
  {
    "attr(value, name)", "An attribute, such as a method; never a dict's key.",
    function(value, name) return py.attribute_only(value, py.str(name)) end,
  },
}
