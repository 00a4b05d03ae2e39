-- Macros, and the bodies of call statements.
local Dict = require("runtime.dict")
local limits = require("runtime.limits")
local problem = require("runtime.problem")
local types = require("runtime.types")

---@class Macro
---@field name string
---@field arguments string[]
---@field catch_varargs boolean whether the body names `varargs`, and likewise the next two
---@field catch_kwargs boolean
---@field caller boolean
---@field body fun(frame: table): any
local Macro = { kind = "Macro" }

function Macro.attribute(macro, name)
  if name == "arguments" then
    return types.tuple(macro.arguments)
  elseif name ~= "body" then
    return macro[name]
  end
end

local function bind_keywords(macro, frame, kwargs)
  local is_parameter = { caller = macro.caller }
  for _, name in ipairs(macro.arguments) do
    is_parameter[name] = true
  end
  for name, value in kwargs:each() do
    if is_parameter[name] and frame[name] == nil then
      frame[name] = value
    elseif macro.catch_kwargs then
      frame.kwargs:set(name, value)
    else
      problem.fail("macro '%s' takes no keyword argument '%s'", macro.name, name)
    end
  end
end

function Macro.call(macro, args, kwargs)
  local frame, names = {}, macro.arguments
  for i, name in ipairs(names) do
    frame[name] = args[i]
  end
  if macro.catch_varargs then
    frame.varargs = types.tuple(table.move(args, #names + 1, #args, 1, {}))
  elseif #args > #names then
    problem.fail("macro '%s' takes not more than %d argument(s)", macro.name, #names)
  end
  if macro.catch_kwargs then
    frame.kwargs = Dict.new()
  end
  if kwargs then
    bind_keywords(macro, frame, kwargs)
  end
  if macro.caller and frame.caller == nil then
    frame.caller = types.undefined("macro '%s' has no caller: use it in a call statement", macro.name)
  end
  return limits.nested(macro.body, frame)
end

---@param macro Macro
---@return Macro
return function(macro)
  return setmetatable(macro, Macro)
end
