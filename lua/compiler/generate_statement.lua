-- Statements to Lua.
local expression = require("compiler.generate_expression")
local lexer = require("compiler.lexer")
local Unit = require("compiler.unit")

local call, quote, truth, value = Unit.call, Unit.quote, expression.truth, expression.value

---@type table<string, fun(unit: Unit, node: Node): string>
local NODES = {}
local PUTS_OUT = { data = true, print = true, block = true, include = true }

---@param unit Unit
---@param body Node[]
---@return string
local function statements(unit, body)
  local parts = {}
  for i, node in ipairs(body) do
    parts[i] = NODES[node.type](unit, node)
    if unit.extends and PUTS_OUT[node.type] then
      parts[i] = "if not c.parent then " .. parts[i] .. " end"
    end
  end
  return table.concat(parts, ";") .. ";"
end

local function declare_target(frame, target, certainty)
  if target.type == "name" then
    frame.names[target.name] = frame.names[target.name] or certainty
  end
  for _, part in ipairs(target) do
    declare_target(frame, part, certainty)
  end
end

---Notes the names that a body sets. Only `if` has no frame of its own.
local function declare_body(frame, body)
  for _, node in ipairs(body) do
    if node.type == "set" then
      declare_target(frame, node.target, "maybe")
    elseif node.type == "macro" or node.type == "import" then
      frame.names[node.name] = frame.names[node.name] or "maybe"
    elseif node.type == "from" then
      for _, imported in ipairs(node) do
        frame.names[imported.name] = frame.names[imported.name] or "maybe"
      end
    elseif node.type == "if" then
      for _, branch in ipairs(node) do
        declare_body(frame, branch.body)
      end
    end
  end
end

---Code for a body in the frame that was just entered, which it leaves.
local function frame_body(unit, body)
  declare_body(unit.frame, body)
  local code = statements(unit, body)
  unit:leave()
  return code
end

local function in_new_frame(unit, body)
  return "do local " .. unit:enter().variable .. "={};" .. frame_body(unit, body) .. " end;"
end

---Code for a body with output of its own, which `extends` does not silence.
local function captured(unit, generate, ...)
  local extends = unit.extends
  unit.extends = false
  local code = generate(unit, ...)
  unit.extends = extends
  return "local out={defers=true};" .. code .. " return join(out)"
end

local function assignment(unit, target, code)
  if target.type == "name" then
    return unit:slot(target.name) .. "=" .. code .. ";"
  elseif target.type == "attribute" then
    return call(target, "assign", value(unit, target.value), quote(target.name), code) .. ";"
  end
  local parts = { "do local parts=" .. call(target, "unpacked", code, #target) .. ";" }
  for i, part in ipairs(target) do
    parts[i + 1] = assignment(unit, part, "parts[" .. i .. "]")
  end
  return table.concat(parts) .. " end;"
end

function NODES.data(unit, node)
  unit.literals[node.text] = true
  return "out[#out+1]=" .. unit:text(node.text)
end

function NODES.print(unit, node)
  return call(node, "emit", "out", value(unit, node.value))
end

function NODES.set(unit, node)
  return assignment(unit, node.target, value(unit, node.value))
end

NODES["if"] = function(unit, node)
  local parts = {}
  unit.guarded = unit.guarded + 1
  for i, branch in ipairs(node) do
    local head = branch.test and (i == 1 and "if " or "elseif ") .. truth(unit, branch.test) .. " then " or "else "
    parts[i] = head .. statements(unit, branch.body)
  end
  unit.guarded = unit.guarded - 1
  return table.concat(parts, " ") .. " end"
end

---Enters the frame of one round, and returns the code that begins the round.
local function begin_round(unit, node)
  local frame = unit:enter()
  declare_target(frame, node.target, "always")
  return "for i,current in " .. call(node, "each_round", "items") .. " do local " .. frame.variable .. "={};"
    .. assignment(unit, node.target, "current")
end

local function filter_items(unit, node)
  local code = "do local kept={};" .. begin_round(unit, node) .. "if " .. truth(unit, node.test)
    .. " then kept[#kept+1]=current end end items=kept end;"
  unit:leave()
  return code
end

local function loop_over(unit, node, iterable)
  local code = "local items=" .. call(node.iterable, "rounds", iterable) .. ";"
    .. (node.test and filter_items(unit, node) or "")
  local round, frame = begin_round(unit, node), unit.frame
  frame.names.loop = "always"
  local body = frame_body(unit, node.body)
  if frame.read.loop then
    code = code .. "local loop=new_loop(items," .. (node.recursive and "depth,recurse" or "1") .. ");"
    round = round .. "loop.index=i;" .. frame.variable .. ".loop=loop;"
  end
  code = code .. round .. body .. " end;"
  return node.otherwise and code .. "if #items==0 then " .. in_new_frame(unit, node.otherwise) .. " end;" or code
end

NODES["for"] = function(unit, node)
  local iterable = value(unit, node.iterable)
  if not node.recursive then
    return "do " .. loop_over(unit, node, iterable) .. " end"
  end
  return "do local function recurse(iterable,depth) " .. captured(unit, loop_over, node, "iterable") .. " end;"
    .. call(node, "emit", "out", "recurse(" .. iterable .. ",1)") .. " end"
end

function NODES.with(unit, node)
  local values, parts = {}, {}
  for i, binding in ipairs(node) do
    values[i] = value(unit, binding.value)
  end
  local frame = unit:enter()
  for i, binding in ipairs(node) do
    declare_target(frame, binding.target, "always")
    parts[i] = assignment(unit, binding.target, values[i])
  end
  return "do local " .. frame.variable .. "={};" .. table.concat(parts) .. frame_body(unit, node.body) .. " end"
end

function expression.NODES.capture(unit, node)
  return "(function() " .. captured(unit, in_new_frame, node.body) .. " end)()"
end

local function parameter_default(unit, parameter)
  local slot = unit:slot(parameter.name)
  local default = parameter.default and value(unit, parameter.default)
    or "undefined(" .. quote(("parameter '%s' was not provided"):format(parameter.name)) .. ")"
  unit.frame.names[parameter.name] = "always"
  return "if " .. slot .. "==nil then " .. slot .. "=" .. default .. " end;"
end

function expression.NODES.macro(unit, node)
  local frame, names, defaults, is_parameter = unit:enter(), {}, {}, {}
  for i, parameter in ipairs(node.parameters) do
    names[i], defaults[i] = quote(parameter.name), parameter_default(unit, parameter)
    is_parameter[parameter.name] = true
  end
  frame.names.varargs, frame.names.kwargs = "always", "always"
  frame.names.caller = node.name ~= "caller" and "always" or nil
  local body = captured(unit, frame_body, node.body)
  local function catches(name)
    return frame.read[name] and not is_parameter[name] or false
  end
  return ("new_macro({name=%s,arguments={%s},catch_varargs=%s,catch_kwargs=%s,caller=%s,body=function(%s) %s end})")
    :format(quote(node.name), table.concat(names, ","), catches("varargs"), catches("kwargs"), catches("caller"),
      frame.variable, table.concat(defaults) .. body)
end

function NODES.macro(unit, node)
  return unit:slot(node.name) .. "=" .. value(unit, node)
end

function NODES.block(unit, node)
  if unit.blocks[node.name] then
    lexer.fail(node.at, "the block '%s' is defined twice", node.name)
  end
  local name, outer, extends = quote(node.name), unit.frame, unit.extends
  unit.frame, unit.extends, unit.blocks[node.name] = nil, false, ""
  unit:enter().names.super = "always"
  local check = node.required and "if version==1 then " .. call(node, "lacks_block", name) .. " end;" or ""
  unit.blocks[node.name] = "function(c,out,version) local f1={super=super(c," .. name .. ",version)};" .. check
    .. frame_body(unit, node.body) .. " end"
  unit.frame, unit.extends = outer, extends
  return call(node, "block", "c", "out", name, node.scoped and unit:frames() or "nil")
end

function NODES.extends(unit, node)
  if unit.frame then
    lexer.fail(node.at, "'extends' must be at the top level")
  end
  unit.extends = true
  return call(node, "extend", "c", value(unit, node.template))
end

local function shared_frames(unit, node)
  return node.with_context and unit:frames() or "nil"
end

function NODES.include(unit, node)
  return call(node, "include", "c", "out", value(unit, node.template), shared_frames(unit, node),
    tostring(node.ignore_missing))
end

local function imported_module(unit, node)
  return call(node, "import", "c", value(unit, node.template), shared_frames(unit, node))
end

function NODES.import(unit, node)
  return unit:slot(node.name) .. "=" .. imported_module(unit, node)
end

function NODES.from(unit, node)
  local parts = { "do local module=" .. imported_module(unit, node) }
  for i, imported in ipairs(node) do
    parts[i + 1] = unit:slot(imported.name) .. "=attribute(module," .. quote(imported.export) .. ")"
  end
  return table.concat(parts, ";") .. " end"
end

return statements
