-- Tests of a task's registered result.
local expect = require("filters.shared.expect")
local py = require("runtime.py")

---@param result any
---@param key string
---@return boolean
local function flag(result, key)
  return py.truthy(expect.dict(result, "a task's result"):get(key) or false)
end

---@param key string
---@param wanted boolean
local function flag_is(key, wanted)
  return function(result) return flag(result, key) == wanted end
end

local function changed(result)
  local rounds = expect.dict(result, "a task's result"):get("results")
  if result:has("changed") or not py.is_sequence(rounds) or not py.is_dict(rounds[1]) then
    return flag(result, "changed")
  end
  for _, round in ipairs(rounds) do
    if flag(round, "changed") then
      return true
    end
  end
  return false
end

local function timedout(result)
  return flag(result, "timedout") and flag(result:get("timedout"), "period")
end

---@param key string
local function job_has(key)
  return function(result)
    if expect.dict(result, "a task's result"):has(key) then
      return flag(result, key)
    end
    py.warn("the test '%s' is used on a task that is not async, and is true", key)
    return true
  end
end

return {
  { "changed(result)", "Whether the task, or a round of its loop, changed anything.", changed, aliases = { "change" } },
  { "failed(result)", "Whether the task failed.", flag_is("failed", true), aliases = { "failure" } },
  {
    "success(result)", "Whether the task did not fail.", flag_is("failed", false),
    aliases = { "succeeded", "successful" },
  },
  { "skipped(result)", "Whether the task was skipped.", flag_is("skipped", true), aliases = { "skip" } },
  { "unreachable(result)", "Whether the task could not reach its host.", flag_is("unreachable", true) },
  { "reachable(result)", "Whether the task reached its host.", flag_is("unreachable", false) },
  { "timedout(result)", "Whether the task ran past its timeout.", timedout },
  { "started(result)", "Whether the async job has started.", job_has("started") },
  { "finished(result)", "Whether the async job has ended.", job_has("finished") },
}
