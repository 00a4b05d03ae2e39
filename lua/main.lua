-- The entries that src/template/template.c calls. Their arguments are handles.
local bridge = require("bridge")
local Dict = require("runtime.dict")
local export = require("runtime.export")
local import = require("runtime.import")
local place = require("runtime.place")
local problem = require("runtime.problem")
local registry = require("runtime.registry")
local state = require("runtime.state")
local types = require("runtime.types")

local entries = {}

---@param handle userdata
---@return any
local function rendered(handle)
  return import.value(state.render.scope, bridge.open(handle))
end

---@param handle userdata?
---@return any
local function data(handle)
  return handle and import.value(nil, bridge.open(handle))
end

---The text of an expression, which keeps its trust even if it has braces in it.
---@param handle userdata
---@return any
local function source_of(handle)
  local source, kind = data(handle), select(2, bridge.open(handle))
  if kind == bridge.kinds.template then
    state.render.trusted[source] = true
  end
  state.render.origin = handle
  return source
end

---@param handle userdata?
---@return Dict
local function options_of(handle)
  local options = data(handle)
  return types.is_dict(options) and options or Dict.new()
end

entries.render = rendered

function entries.evaluate(handle)
  local source = source_of(handle)
  if type(source) ~= "string" then
    return source
  end
  return require("runtime.condition").evaluate(source)
end

function entries.condition(handle)
  return require("runtime.condition").holds(source_of(handle))
end

---Whether a condition is false once a list or dict that holds an undefined value counts as undefined.
function entries.guards_partial(handle)
  state.render.guards_whole = true
  local ok, holds = pcall(entries.condition, handle)
  return ok and not holds and state.render.found_partial == true
end

function entries.render_file(path, options)
  return require("runtime.render").file_text(data(path), options_of(options))
end

function entries.lookup(request, terms)
  local name, subdirectory = table.unpack(data(request))
  local is_template = select(2, bridge.open(terms)) == bridge.kinds.template
  state.render.origin = terms
  subdirectory = subdirectory ~= types.None and subdirectory or nil
  return require("lookups.shared.run").loop(registry.get("lookup", name), rendered(terms), is_template, subdirectory)
end

function entries.load_plugins(family, directory)
  require("user.plugins")(data(family), data(directory))
  return true
end

function entries.check_value(handle)
  return require("check").value(source_of(handle))
end

function entries.check_condition(handle)
  return require("check").condition(source_of(handle))
end

function entries.check_file(path, options)
  return require("check").file(data(path), options_of(options))
end

function entries.value_reads(handle)
  return require("reads").value(source_of(handle))
end

function entries.condition_reads(handle)
  return require("reads").condition(source_of(handle))
end

function entries.file_reads(path, options)
  return require("reads").file(data(path), options_of(options))
end

function entries.reference(family)
  local rows = {}
  for i, entry in ipairs(registry.all(data(family))) do
    rows[i] = Dict.new({
      "name", entry.name, "signature", entry[1], "help", entry[2], "aliases", entry.aliases or {},
      "collection", entry.collection or "ansible.builtin",
    })
  end
  table.sort(rows, function(a, b) return a:get("name") < b:get("name") end)
  return rows
end

local function run(name, first, second)
  if name == "trial" then
    state.render.is_trial = true
    return require("runtime.derived").outcome(require("runtime.render").text((bridge.text(first))))
  end
  return export.value(entries[name](first, second), "result")
end

---@param variables userdata
---@param as_older boolean whether values are read as ansible-core 2.14 read them
---@return Render
local function new_render(variables, as_older)
  return {
    scope = import.scope(variables), depth = 0, calls = 0, steps = 0, trusted = {},
    reads_spelled = as_older, guards_whole = as_older,
  }
end

---@param failure any
---@return boolean
local function older_may_succeed(failure)
  return state.render.spelled ~= nil or state.render.guarded ~= nil and problem.from(failure).kind == "undefined"
    and require("runtime.guards").let_undefined_through()
end

---@param name string
---@param variables userdata
---@return boolean ok
---@return any result or the description of a problem, exported
return function(name, variables, first, second)
  local outer = state.render
  state.render = new_render(variables, false)
  local ok, result = xpcall(run, place.locate, name, first, second)
  if not ok and not state.render.is_trial and older_may_succeed(result) then
    state.render = new_render(variables, true)
    local is_saved, old_result = xpcall(run, place.locate, name, first, second)
    if is_saved then
      ok, result = true, old_result
    end
  end
  if not ok then
    result = export.value(place.describe(problem.from(result)))
  end
  state.render = outer
  return ok, result
end
