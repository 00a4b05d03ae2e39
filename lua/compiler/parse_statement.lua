-- Jinja2's statements. A body is an array of nodes.
local lexer = require("compiler.lexer")
local parse = require("compiler.parse_expression")
local problem = require("runtime.problem")

---@type table<string, fun(stream: Stream, node: Node)>
local STATEMENTS = {}

local function close(stream)
  stream:expect_type("close", "the end of the tag")
end

local function unknown_tag(token, opener, enders)
  local unknown = problem.new("syntax", "unknown tag '%s'", token.value)
  if opener then
    unknown.message = ("%s: the open '%s' needs '%s'"):format(unknown.message, opener.type, enders[#enders])
  end
  unknown.offset, unknown.word = token.at, token.value
  function unknown.candidates()
    local names = { table.unpack(enders) }
    for name in pairs(STATEMENTS) do
      names[#names + 1] = name
    end
    return names
  end
  error(unknown)
end

local function parse_statement(stream, opener, enders)
  local token = stream:expect_type("name", "the name of a tag")
  local node = { type = token.value, at = token.at }
  stream:nested(STATEMENTS[token.value] or unknown_tag(token, opener, enders), node)
  close(stream)
  return node
end

---Reads nodes up to one of the tags `enders`, and takes that tag's name.
---@return Node[] body
---@return string? ender
local function parse_nodes(stream, opener, enders)
  local body = {}
  while stream.token.type ~= "eof" do
    local token = stream:next()
    if token.type == "data" then
      body[#body + 1] = { type = "data", text = token.value, at = token.at }
    elseif token.type == "print" then
      body[#body + 1] = { type = "print", at = stream.token.at, value = parse.tuple(stream) }
      close(stream)
    else
      for _, ender in ipairs(enders) do
        if stream:accept(ender) then
          return body, ender
        end
      end
      body[#body + 1] = parse_statement(stream, opener, enders)
    end
  end
  if opener then
    lexer.fail(opener.at, "'%s' is never closed: expected '%s'", opener.type, enders[#enders])
  end
  return body
end

local function parse_body(stream, opener, ...)
  stream:accept(":")
  close(stream)
  return parse_nodes(stream, opener, { ... })
end

local function check_target(target)
  if target.type ~= "name" and target.type ~= "tuple" then
    lexer.fail(target.at, "only names can be assigned to")
  end
  for _, part in ipairs(target) do
    check_target(part)
  end
  return target
end

local function parse_target(stream)
  return check_target(parse.tuple(stream, parse.primary))
end

STATEMENTS["if"] = function(stream, node)
  local ender
  repeat
    local branch = { test = parse.tuple(stream, parse.disjunction) }
    branch.body, ender = parse_body(stream, node, "elif", "else", "endif")
    node[#node + 1] = branch
  until ender ~= "elif"
  if ender == "else" then
    node[#node + 1] = { body = parse_body(stream, node, "endif") }
  end
end

STATEMENTS["for"] = function(stream, node)
  local ender
  node.target = parse_target(stream)
  stream:expect("in")
  node.iterable = parse.tuple(stream, parse.disjunction)
  node.test = stream:accept("if") and parse.expression(stream)
  node.recursive = stream:accept("recursive")
  node.body, ender = parse_body(stream, node, "else", "endfor")
  node.otherwise = ender == "else" and parse_body(stream, node, "endfor")
end

---The output of a body, through filters.
local function parse_captured(stream, node, ender, starts_with_filter)
  local capture = { type = "capture", at = node.at }
  local value = starts_with_filter and parse.filter(stream, capture) or capture
  while stream:accept("|") do
    value = parse.filter(stream, value)
  end
  capture.body = parse_body(stream, node, ender)
  return value
end

local function parse_settable(stream)
  local target = check_target(parse.primary(stream))
  return stream:accept(".") and { type = "attribute", at = target.at, value = target, name = stream:name() } or target
end

function STATEMENTS.set(stream, node)
  node.target = parse.tuple(stream, parse_settable)
  node.value = stream:accept("=") and parse.tuple(stream) or parse_captured(stream, node, "endset")
end

function STATEMENTS.filter(stream, node)
  node.value = parse_captured(stream, node, "endfilter", true)
  node.type = "print"
end

function STATEMENTS.with(stream, node)
  while stream.token.type ~= "close" do
    if #node > 0 then
      stream:expect(",")
    end
    local target = parse_target(stream)
    stream:expect("=")
    node[#node + 1] = { target = target, value = parse.expression(stream) }
  end
  node.body = parse_body(stream, node, "endwith")
end

local function parse_parameters(stream)
  local parameters = {}
  stream:expect("(")
  parse.each_until(stream, ")", function()
    local parameter = { name = stream:name() }
    parameter.default = stream:accept("=") and parse.expression(stream)
    if not parameter.default and #parameters > 0 and parameters[#parameters].default then
      stream:unexpected("a default, as the parameter before has one")
    end
    parameters[#parameters + 1] = parameter
  end)
  return parameters
end

function STATEMENTS.macro(stream, node)
  node.name = stream:name()
  node.parameters = parse_parameters(stream)
  node.body = parse_body(stream, node, "endmacro")
end

function STATEMENTS.call(stream, node)
  local caller = { type = "macro", name = "caller", at = node.at }
  caller.parameters = stream:is("(") and parse_parameters(stream) or {}
  local call = parse.expression(stream)
  if call.type ~= "call" then
    lexer.fail(call.at, "expected a call of a macro")
  end
  caller.body = parse_body(stream, node, "endcall")
  call.kwargs = call.kwargs or { type = "dict", at = node.at }
  table.insert(call.kwargs, { type = "constant", value = "caller", at = node.at })
  table.insert(call.kwargs, caller)
  node.type, node.value = "print", call
end

function STATEMENTS.block(stream, node)
  node.name = stream:name()
  node.scoped = stream:accept("scoped")
  node.required = stream:accept("required")
  node.body = parse_body(stream, node, "endblock")
  stream:accept(node.name)
end

function STATEMENTS.extends(stream, node)
  node.template = parse.expression(stream)
end

function STATEMENTS.print(stream, node)
  node.value = parse.expression(stream)
end

local function accept_context(stream, node)
  if (stream:is("with") or stream:is("without")) and stream:is("context", 1) then
    node.with_context = stream:next().value == "with"
    return stream:next()
  end
end

function STATEMENTS.include(stream, node)
  node.template, node.with_context = parse.expression(stream), true
  node.ignore_missing = stream:accept("ignore") and stream:expect("missing") and true
  accept_context(stream, node)
end

function STATEMENTS.import(stream, node)
  node.template = parse.expression(stream)
  stream:expect("as")
  node.name = stream:name()
  accept_context(stream, node)
end

function STATEMENTS.from(stream, node)
  node.template = parse.expression(stream)
  stream:expect("import")
  while not accept_context(stream, node) do
    local at, export = stream.token.at, stream:name()
    if export:find("^_") then
      lexer.fail(at, "a name that starts with _ cannot be imported")
    end
    node[#node + 1] = { export = export, name = stream:accept("as") and stream:name() or export }
    if accept_context(stream, node) or not stream:accept(",") then
      break
    end
  end
end

function STATEMENTS.autoescape(stream, node)
  parse.expression(stream)
  node.body = parse_body(stream, node, "endautoescape")
  -- Ansible joins native pieces, and never escapes them.
  node.type = "with"
end

---@param stream Stream
---@return Node[]
return function(stream)
  return (parse_nodes(stream, nil, {}))
end
