-- The C functions of src/template/natives, by name. They take and return ordinary values.
local bridge = require("bridge")
local export = require("runtime.export")
local import = require("runtime.import")
local state = require("runtime.state")

local function exported(count, first, ...)
  if count > 0 then
    return export.value(first), exported(count - 1, ...)
  end
end

local function finish(render, ok, result, kind)
  state.render = render -- other threads may have rendered while it blocked
  if not ok then
    error(result, 0)
  end
  return import.value(nil, result, kind)
end

---@type table<string, fun(...): any>
return setmetatable({}, {
  __index = function(natives, name)
    local run = assert(bridge.natives[name], name)
    natives[name] = function(...)
      return finish(state.render, pcall(run, exported(select("#", ...), ...)))
    end
    return natives[name]
  end,
})
