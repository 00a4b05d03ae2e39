-- The `loop` variable of a for statement.
local access = require("runtime.access")
local compare = require("runtime.compare")
local limits = require("runtime.limits")
local problem = require("runtime.problem")
local types = require("runtime.types")

---@class Loop
---@field items any[]
---@field index integer from 1; the compiled template advances it
---@field depth integer
---@field recurse (fun(items: any, depth: integer): any)?
local Loop = { kind = "LoopContext" }

local function neighbour(loop, distance, which)
  local item = loop.items[loop.index + distance]
  if item == nil then
    return types.undefined("there is no %s item", which)
  end
  return item
end

local function cycle(loop, choices)
  if #choices == 0 then
    problem.fail("loop.cycle() needs at least one value")
  end
  return choices[(loop.index - 1) % #choices + 1]
end

local function changed(loop, values)
  local last = loop.last_values
  loop.last_values = types.tuple(values)
  return not (last and compare.equal(last, values))
end

local function method(run)
  return function(loop)
    return access.callable(function(args) return run(loop, args) end)
  end
end

local ATTRIBUTES = {
  index = function(loop) return loop.index end,
  index0 = function(loop) return loop.index - 1 end,
  revindex = function(loop) return #loop.items - loop.index + 1 end,
  revindex0 = function(loop) return #loop.items - loop.index end,
  first = function(loop) return loop.index == 1 end,
  last = function(loop) return loop.index == #loop.items end,
  length = function(loop) return #loop.items end,
  depth = function(loop) return loop.depth end,
  depth0 = function(loop) return loop.depth - 1 end,
  previtem = function(loop) return neighbour(loop, -1, "previous") end,
  nextitem = function(loop) return neighbour(loop, 1, "next") end,
  cycle = method(cycle),
  changed = method(changed),
}

function Loop.attribute(loop, name)
  return ATTRIBUTES[name] and ATTRIBUTES[name](loop)
end

function Loop.call(loop, args)
  if not loop.recurse then
    problem.fail("only a loop marked 'recursive' can be called")
  elseif #args ~= 1 then
    problem.fail("loop() takes one argument")
  end
  return limits.nested(loop.recurse, args[1], loop.depth + 1)
end

---@param items any[]
---@param depth integer
---@param recurse function?
---@return Loop
return function(items, depth, recurse)
  return setmetatable({ items = items, index = 0, depth = depth, recurse = recurse }, Loop)
end
