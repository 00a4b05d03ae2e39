-- The functions that every template can call.
local native = require("runtime.native")
local problem = require("runtime.problem")
local py = require("runtime.py")
local registry = require("runtime.registry")

local function range(start, stop, step)
  if stop == nil then
    start, stop = 0, start
  end
  start, stop, step = py.to_index(start), py.to_index(stop), py.to_index(step)
  if step == 0 then
    py.fail("the step must not be zero")
  end
  py.check_items((stop + 0.0 - start) / step)
  local items = {}
  for number = start, step > 0 and stop - 1 or stop + 1, step do
    items[#items + 1] = number
  end
  return py.list(items)
end

local function dict(sources, entries)
  if #sources > 1 then
    py.fail("takes at most one positional argument")
  end
  return #sources == 0 and entries or py.update(py.update(py.dict(), sources[1]), entries)
end

local Namespace = { kind = "Namespace" }

function Namespace.text(namespace)
  return "<Namespace " .. py.repr(namespace.attributes) .. ">"
end

function Namespace.attribute(namespace, name)
  return namespace.attributes:get(name)
end

local Cycler = { kind = "Cycler" }

function Cycler.attribute(cycler, name)
  if name == "current" then
    return cycler.items[cycler.position]
  elseif name == "items" then
    return cycler.items
  elseif name == "next" or name == "reset" then
    return py.callable(function()
      local current = cycler.items[cycler.position]
      if name == "reset" then
        cycler.position = 1
        return py.None
      end
      cycler.position = cycler.position % #cycler.items + 1
      return current
    end)
  end
end

local function cycler(items)
  if #items == 0 then
    py.fail("needs at least one item")
  end
  return setmetatable({ items = items, position = 1 }, Cycler)
end

local function joiner(separator)
  local used = false
  return py.callable(function()
    local first = not used
    used = true
    return first and "" or separator
  end)
end

local function now(utc, format)
  local moment = native.now(py.truthy(utc))
  return py.truthy(format) and py.call(py.attribute(moment, "strftime"), { format }) or moment
end

local ERROR_POLICIES = { strict = true, warn = true, ignore = true }

---@return any? items nil after an error that is not to stop the template
local function run_lookup(name, terms, errors, options)
  if not ERROR_POLICIES[errors] then
    py.fail("errors must be strict, warn or ignore")
  end
  native.permit_lookup()
  local ok, result = pcall(require("lookups.shared.run").call, registry.get("lookup", name), terms, options)
  if ok then
    return result
  end
  result = problem.from(result)
  if errors == "strict" or result.kind == "cancelled" or result.kind == "unknown" then
    result.attributed = true
    error(result)
  elseif errors == "warn" then
    py.warn("%s", result.message)
  end
end

local function query(name, terms, _, errors, _, options)
  local items = run_lookup(name, terms, errors, options)
  if items == nil then
    return py.list()
  end
  return (py.is_sequence(items) or py.is_undefined(items)) and items or py.list({ items })
end

local function lookup(name, terms, wantlist, errors, _, options)
  if py.truthy(wantlist) then
    return query(name, terms, true, errors, nil, options)
  end
  local items = run_lookup(name, terms, errors, options)
  if not py.is_sequence(items) or #items == 0 then
    return items
  elseif #items == 1 then
    return items[1]
  end
  for _, item in ipairs(items) do
    if type(item) ~= "string" then
      return items
    end
  end
  return table.concat(items, ",")
end

return {
  { "range(start, stop?, step=1)", "The integers from start, or 0, up to but not including stop.", range },
  { "dict(*source, **entries)", "A new dict from a dict or pairs, and named entries.", dict, takes_undefined = true },
  {
    "namespace(*source, **attributes)", "An object whose attributes `set` can change from inside a loop.",
    function(sources, attributes) return setmetatable({ attributes = dict(sources, attributes) }, Namespace) end,
    takes_undefined = true,
  },
  { "cycler(*items)", "An object whose next() gives the items in turn.", cycler },
  { "joiner(sep=', ')", "A function that gives nothing when first called, and the separator from then on.", joiner },
  { "now(utc=False, fmt=None)", "The controller's date and time, or that in a strftime format.", now },
  {
    "undef(hint=None)", "An undefined value; the hint is the error if it is used.",
    function(hint) return py.undefined(py.truthy(hint) and py.str(hint) or "a mandatory variable was not set") end,
  },
  {
    "lookup(_name, *terms, wantlist=False, errors='strict', allow_unsafe=False, **options)",
    "Runs a lookup; several strings are joined with commas.", lookup, takes_undefined = true,
  },
  {
    "query(_name, *terms, wantlist=True, errors='strict', allow_unsafe=False, **options)",
    "Runs a lookup, and always gives a list.", query, aliases = { "q" }, takes_undefined = true,
  },
}
