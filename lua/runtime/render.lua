-- Runs templates: in values, in files, and as expressions.
local bridge = require("bridge")
local compiler = require("compiler")
local context = require("runtime.context")
local Dict = require("runtime.dict")
local import = require("runtime.import")
local limits = require("runtime.limits")
local Loader = require("runtime.loader")
local native = require("runtime.native")
local output = require("runtime.output")
local place = require("runtime.place")
local problem = require("runtime.problem")
local state = require("runtime.state")
local syntax = require("compiler.syntax")
local text = require("runtime.text")
local types = require("runtime.types")

local render = {}

---@param source string
---@return string
local function final_newlines(source)
  local at = #source
  while source:byte(at) == 10 do
    at = at - 1
  end
  return source:sub(at + 1)
end

---Whether the project's authors wrote every piece, so that the whole may be evaluated.
---@param template Template
---@param pieces any[]
---@return boolean
local function is_trusted(template, pieces)
  local trusted, literals = state.render.trusted, template.literals
  for i = 1, #pieces do
    local piece = pieces[i]
    if type(piece) == "table" or (type(piece) == "string" and not (literals[piece] or trusted[piece])) then
      return false
    end
  end
  return true
end

---@param template Template
---@return any
local function run(template)
  local pieces = {}
  context.run(compiler.resolved(template), context.new(state.render.scope, Loader.new(template.syntax, template.path)), pieces)
  local trusted = not template.path and is_trusted(template, pieces)
  local result = output.join(pieces)
  if type(result) ~= "string" then
    return result
  end
  if template.final_newlines > 0 then
    local ending = result:sub(-2 * template.final_newlines):gsub("\r\n?", "\n")
    result = result .. template.syntax.newline_sequence:rep(template.final_newlines - #final_newlines(ending))
  end
  if trusted then
    state.render.trusted[result] = true
  end
  return result
end

---Calls `body` one level deeper, with other variables in force. Returns as xpcall() does.
---@param scope Dict
---@param origin userdata?
---@param body function
local function within(scope, origin, body, ...)
  local current = state.render
  local outer_scope, outer_origin, calls = current.scope, current.origin, current.calls
  if current.depth >= limits.VARIABLE_DEPTH then
    problem.fail("recursive loop: templates need one another past the limit of %d levels", limits.VARIABLE_DEPTH)
  end
  current.scope, current.origin, current.depth = scope, origin, current.depth + 1
  local ok, result = xpcall(body, place.locate, ...)
  current.scope, current.origin, current.depth, current.calls = outer_scope, outer_origin, current.depth - 1, calls
  return ok, result
end

---@param source string trusted
---@return any
function render.text(source)
  return run(compiler.value(source))
end

---A trusted string with template syntax in it. What it lacks makes it undefined, not an error.
---@param handle userdata
---@param scope Dict
---@return any
function render.variable(handle, scope)
  local active = state.render.active or {}
  local source, outer = bridge.text(handle), active[handle]
  if outer == scope then
    local loop = problem.new("general", "recursive loop: the value of '%s' depends on itself", source)
    place.at_value(loop, handle)
    error(loop)
  end
  state.render.active, active[handle] = active, scope
  local ok, result = within(scope, handle, render.text, source)
  active[handle] = outer
  if ok or types.is_undefined(result) then
    return result
  end
  error(result, 0)
end

---@param source string a quoted string in a trusted expression
---@return string
function render.embedded(source)
  place.deprecated("a quoted string in an expression should not hold {{ }}: join the parts with ~")
  return text.printed(render.text(source))
end

---@param source string trusted
---@return any
function render.expression(source)
  local running = context.new(state.render.scope, Loader.new(syntax.DEFAULT))
  return compiler.resolved(compiler.expression(source)).root(running)
end

---@param path string
---@param options Dict
---@return Dict
local function file_variables(path, options)
  local variables = native.template_facts(path)
  variables:set("template_path", path)
  variables:set("template_run_date", native.now(false))
  variables:set("template_destpath", options:get("dest") or types.None)
  if not state.render.scope:has("ansible_managed") then
    variables:set("ansible_managed", "Ansible managed")
  end
  return variables
end

---@param path string
---@param options Dict
---@return any
local function run_file(path, options)
  local source = native.read_file(path)
  if path:find("%.lua%.tpl$") then
    return require("user.template").render(source, path)
  end
  return run(compiler.file(source, path, syntax.with_options(options)))
end

---Renders a template file. A file of one {{ value }} gives that value, not text.
---@param path string
---@param options Dict? the template module's parameters
---@param extra Dict? more variables
---@return any
function render.file(path, options, extra)
  options = options or Dict.new()
  local scope = import.extended_scope(state.render.scope, file_variables(path, options))
  local ok, result = within(extra and import.extended_scope(scope, extra) or scope, state.render.origin,
    run_file, path, options)
  if not ok then
    error(result, 0)
  end
  return result
end

return render
