-- Runs templates: in values, in files, and as expressions.
local access = require("runtime.access")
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
local spelled = require("runtime.spelled")
local state = require("runtime.state")
local syntax = require("compiler.syntax")
local text = require("runtime.text")
local types = require("runtime.types")

local render = {}
local HUGE_FILE = 4 << 20 -- bytes: the text that was read is freed before the result is made
local COSTLY = 32768 -- bytes allocated

---Ansible puts back the line ends that Jinja2 takes off the end of a template.
---@param template Template
---@param result string or enough of its end
---@return string
local function missing_newlines(template, result)
  local count = template.final_newlines
  local ending = count > 0 and result:sub(-2 * count):gsub("\r\n?", "\n"):reverse():match("^\n*") or ""
  return template.final_newline:rep(count - #ending)
end

---Hands a file's pieces straight to C, which saves several copies of the whole.
---@param template Template
---@param pieces any[]
---@return string rest what is left to add
local function write(template, pieces)
  local at = bridge.write(pieces, 1)
  while at <= #pieces do
    pieces[at] = text.printed(pieces[at])
    at = bridge.write(pieces, at)
  end
  local backwards, length, wanted = {}, 0, 2 * template.final_newlines
  while at > 1 and length < wanted do
    at = at - 1
    backwards[#backwards + 1] = text.printed(pieces[at]):sub(-wanted):reverse()
    length = length + #backwards[#backwards]
  end
  return missing_newlines(template, table.concat(backwards):reverse())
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
---@param will_print boolean? whether the result is a file's text; if so, only the part that is yet to be written
---@return any
local function run(template, will_print)
  local pieces, loader = { will_print = will_print }, Loader.new(template.syntax, template.path)
  context.run(compiler.resolved(template), context.new(state.render.scope, loader), pieces)
  if will_print and #pieces > 1 and not bridge.follows then
    return write(template, pieces)
  end
  local trusted = not template.path and is_trusted(template, pieces)
  local result = output.join(pieces)
  if loader.has_encrypted then
    require("runtime.secrets").follow(result)
  end
  if type(result) ~= "string" then
    return result
  end
  if template.final_newlines > 0 then
    result = result .. missing_newlines(template, result)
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

---What a template lacks makes it undefined; any other problem is raised.
---@param ok boolean
---@param result any
---@return any
local function result_of(ok, result)
  if ok or types.is_undefined(result) then
    return result
  end
  error(result, 0)
end

---@param source string trusted
---@return any
function render.text(source)
  return run(compiler.value(source))
end

---@param handle userdata
---@param scope Dict
---@return string? result nil unless C can put it together
local function simple_text(handle, scope)
  local strings = bridge.shortcut(handle, scope.handle)
  local result
  for i = 1, strings and bridge.length(strings) or 0 do
    result = import.value(nil, bridge.at(strings, i))
  end
  return result
end

---A variable's value, which is not worked out again where that can be helped.
---@param handle userdata
---@param source string
---@return any
local function evaluate(handle, source)
  local current = state.render
  local scope = current.scope
  local is_ordinary = not (current.edits or current.mutated or current.is_trial or current.reads_spelled)
    and current.depth + bridge.shortcut_tags < limits.VARIABLE_DEPTH and not bridge.is_secret(handle)
  local result = is_ordinary and not scope.extra and not current.ciphertexts and simple_text(handle, scope) or nil
  if result then
    return result
  end
  local template = compiler.value(source)
  if is_ordinary and template.misses then
    result = require("runtime.derived").find(template, handle, scope)
  end
  if result == nil then
    local work_before = bridge.work_done()
    result = run(template)
    if not template.misses and bridge.work_done() - work_before > COSTLY then
      template.misses = 0
    end
  end
  current.has_made_container = current.has_made_container or type(result) == "table"
  return result
end

---A trusted string with template syntax in it.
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
  local ok, result = within(scope, handle, evaluate, handle, source)
  active[handle] = outer
  if ok then
    if bridge.follows and bridge.is_secret(handle) then
      require("runtime.secrets").follow_template(compiler.value(source), result)
    end
    return spelled.from_template(result, source)
  end
  return result_of(ok, result)
end

---@param source string a quoted string in a trusted expression
---@return any
function render.embedded(source)
  place.deprecated("a quoted string in an expression should not hold {{ }}: join the parts with ~")
  return result_of(within(state.render.scope, state.render.origin, render.text, source))
end

---@param source string trusted
---@return any
function render.expression(source)
  local current, template = state.render, compiler.resolved(compiler.expression(source))
  current.edits = current.edits or template.edits
  return template.root(context.new(current.scope, Loader.new(syntax.DEFAULT)))
end

---ansible.cfg's ansible_managed, which may name the file, its owner and its time.
---@param facts Dict
---@return string
local function managed_text(facts)
  local managed = native.managed_text():gsub("{(%a+)}", function(field)
    local fact = facts:get("template_" .. (field == "file" and "path" or field))
    return fact and (text.str(fact):gsub("%%", "%%%%"))
  end)
  local modified = managed:find("%", 1, true) and facts:get("template_mtime")
  return modified and access.call(access.attribute(modified, "strftime"), { managed }) or managed
end

---@param path string
---@param options Dict
---@return Dict
local function file_variables(path, options)
  local variables = native.template_facts(path)
  variables:set("template_path", path)
  variables:set("template_run_date", native.run_date(false))
  variables:set("template_destpath", options:get("dest") or types.None)
  if not state.render.scope:has("ansible_managed") then
    variables:set("ansible_managed", managed_text(variables))
  end
  return variables
end

---@param path string
---@param options Dict
---@return Template? template
---@return any text if it is no Jinja2 template
local function read_file(path, options)
  local source = native.read_file(path)
  if path:find("%.lua%.tpl$") then
    return nil, require("user.template").render(source, path)
  end
  local settings = syntax.with_options(options)
  if syntax.is_plain(settings, source) then
    return nil, source
  end
  return compiler.file(source, path, settings)
end

---@param path string
---@param options Dict
---@param will_print boolean
---@return any
local function run_file(path, options, will_print)
  local template, plain = read_file(path, options)
  if not template then
    return plain
  elseif #template.source > HUGE_FILE then
    collectgarbage()
  end
  return run(template, will_print)
end

---@param path string
---@param options Dict
---@param extra Dict?
---@param will_print boolean
---@return any
local function render_file(path, options, extra, will_print)
  local scope = import.extended_scope(state.render.scope, file_variables(path, options))
  scope = extra and import.extended_scope(scope, extra) or scope
  local ok, result = within(scope, state.render.origin, run_file, path, options, will_print)
  if not ok then
    error(result, 0)
  elseif bridge.follows and native.was_decrypted(path) then
    require("runtime.secrets").follow(result)
  end
  return result
end

---Renders a template file. A file of one {{ value }} gives that value, not text.
---@param path string
---@param options Dict? the template module's parameters
---@param extra Dict? more variables
---@return any
function render.file(path, options, extra)
  return render_file(path, options or Dict.new(), extra, false)
end

---@param path string
---@param options Dict
---@return string
function render.file_text(path, options)
  return text.printed(render_file(path, options, nil, true))
end

return render
