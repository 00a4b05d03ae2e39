-- The variables that a template reads, found without rendering it.
local condition = require("runtime.condition")
local Dict = require("runtime.dict")
local lexer = require("compiler.lexer")
local native = require("runtime.native")
local parse = require("compiler.parse_expression")
local parse_template = require("compiler.parse_statement")
local place = require("runtime.place")
local registry = require("runtime.registry")
local Stream = require("compiler.stream")
local syntax = require("compiler.syntax")

---@class Survey
---@field found table[] each has the name's `node`, its `attribute`, `is_conditional` and `is_optional`
---@field own table<string, boolean> the names that the template sets anywhere
---@field extends boolean?

local reads = {}

local BUILT_IN = {
  loop = true, caller = true, varargs = true, kwargs = true, self = true, super = true, omit = true,
  Undefined = true, -- meant to be so: Ansible's manual gives it as a lookup's default
}
-- Whoever writes these knows that the subject may be missing.
local ALLOW_UNDEFINED = {
  default = true, d = true, defined = true, undefined = true, mandatory = true, type_debug = true,
}
local LOOKUPS = { lookup = true, query = true, q = true }
local CHILDREN = {
  "value", "left", "right", "key", "start", "stop", "step", "callee", "args", "kwargs", "spread", "spread_keywords",
  "iterable", "test", "template", "parameters", "default",
}
local BRANCHES = { "body", "chosen", "otherwise" }
local STOPS_EARLY = { ["and"] = true, ["or"] = true, ["if"] = true }

local visit

local function add_targets(survey, target)
  if target.type == "name" then
    survey.own[target.name] = true
  end
  for _, part in ipairs(target) do
    add_targets(survey, part)
  end
end

local function add_own_names(survey, node)
  if node.target then
    add_targets(survey, node.target)
  end
  if node.type == "macro" or node.type == "import" or node.export then
    survey.own[node.name] = true
  end
  for _, parameter in ipairs(node.type == "macro" and node.parameters or {}) do
    survey.own[parameter.name] = true
  end
end

local function visit_application(survey, node, is_conditional, is_optional)
  local name = node.name:match("[^.]*$")
  local test = (name == "select" or name == "reject") and node.args[2] and node.args[2].value
  for i, argument in ipairs(node.args) do
    -- Some tests are false for an undefined value.
    local may_pass = node.family == "test" or i > 1 and (ALLOW_UNDEFINED[name] or name == "ternary")
    visit(survey, argument, is_conditional or may_pass, is_optional or i == 1 and ALLOW_UNDEFINED[test or name])
  end
  visit(survey, node.kwargs, true, is_optional)
end

---first_found skips what is undefined.
local function is_first_found(node)
  local plugin = node.type == "call" and node.callee.type == "name" and LOOKUPS[node.callee.name] and node.args[1]
  return plugin and type(plugin.value) == "string" and plugin.value:find("first_found$") ~= nil
end

function visit(survey, node, is_conditional, is_optional)
  if not node or node.type == "constant" or node.type == "data" then
    return
  end
  local is_member = (node.type == "attribute" or node.type == "item") and node.value.type == "name"
  if is_member or node.type == "name" then
    local attribute = is_member and (node.name or node.key.type == "constant" and node.key.value)
    survey.found[#survey.found + 1] = {
      node = is_member and node.value or node, attribute = type(attribute) == "string" and attribute,
      is_conditional = is_conditional or false, is_optional = is_optional or false,
    }
    return visit(survey, node.key, is_conditional, is_optional)
  elseif node.type == "apply" then
    return visit_application(survey, node, is_conditional, is_optional)
  end
  add_own_names(survey, node)
  survey.extends = survey.extends or node.type == "extends"
  is_optional = is_optional or is_first_found(node)
  -- An undefined value may be assigned, and fails only where it is used.
  is_conditional = is_conditional or node.target ~= nil and node.type ~= "for"
  for _, field in ipairs(CHILDREN) do
    visit(survey, node[field], is_conditional, is_optional)
  end
  for _, field in ipairs(BRANCHES) do
    visit(survey, node[field], true, is_optional)
  end
  for i, child in ipairs(node) do
    visit(survey, child, is_conditional or i > 1 and STOPS_EARLY[node.type], is_optional)
  end
end

---@param tree Node|Node[]
---@param source string
---@param path string?
---@return Dict[] each way that a name is read, once
local function describe(tree, source, path)
  local survey, rows, seen = { found = {}, own = {} }, {}, {}
  visit(survey, tree)
  -- The template that this one extends may set any name.
  for _, read in ipairs(survey.extends and {} or survey.found) do
    local name = read.node.name
    local key = ("%s %s %s %s"):format(name, read.attribute, read.is_conditional, read.is_optional)
    if not (seen[key] or survey.own[name] or BUILT_IN[name] or registry.find("function", name)) then
      local at = {}
      if path then
        place.in_file(at, path, source, read.node.at)
      end
      rows[#rows + 1] = Dict.new({
        "name", name, "attribute", read.attribute, "line", at.line or 0, "column", at.column or 0,
        "is_conditional", read.is_conditional, "is_optional", read.is_optional,
      })
    end
    seen[key] = true
  end
  return rows
end

local function of_template(text, path, base)
  local source = text:gsub("\r\n?", "\n")
  local settings, start = syntax.with_header(base, source)
  return describe(parse_template(Stream.new(lexer.template(source, start, settings, not path))), source, path)
end

---@param source string
---@return Dict[]
function reads.value(source)
  return of_template(source, nil, syntax.DEFAULT)
end

---@param source string
---@return Dict[]
function reads.condition(source)
  if condition.is_template(source) then
    return reads.value(source)
  end
  return describe(parse.tuple(Stream.new(lexer.expression(source))), source)
end

---@param path string
---@param options Dict
---@return Dict[]
function reads.file(path, options)
  return path:find("%.lua%.tpl$") and {} or of_template(native.read_file(path), path, syntax.with_options(options))
end

return reads
