-- Laying one dict over another.
local expect = require("filters.shared.expect")
local py = require("runtime.py")
local Set = require("filters.shared.set")

local COST_OF_A_DICT = 10 -- in items

local function joined(a, b)
  return py.binary("+", a, b)
end

local function without(items, unwanted)
  local dropped, kept = Set.new(unwanted), py.list()
  for _, item in ipairs(items) do
    if not dropped:has(item) then
      kept[#kept + 1] = item
    end
  end
  return kept
end

local LIST_MERGES = {
  replace = function(_, new) return new end,
  keep = function(old) return old end,
  append = joined,
  prepend = function(old, new) return joined(new, old) end,
  append_rp = function(old, new) return joined(without(old, new), new) end,
  prepend_rp = function(old, new) return joined(new, without(old, new)) end,
}

---@param recursive any
---@param list_merge any
---@return fun(weak: Dict, strong: Dict): Dict merge gives a new dict
return function(recursive, list_merge)
  local merge_lists = expect.choice(LIST_MERGES, list_merge, "list_merge")
  local descends, would_repeat = py.truthy(recursive), list_merge == "append" or list_merge == "prepend"

  local visited = 0 -- shared parts can make a small dict a huge tree

  local function merge(weak, strong)
    visited = visited + weak:len() + strong:len() + COST_OF_A_DICT
    py.check_items(visited)
    if would_repeat and py.equal(weak, strong) then
      return strong:copy()
    end
    local merged = weak:copy()
    for key, new in strong:each() do
      local kind = py.kind(new)
      local combines = (kind == "dict" and descends) or (kind == "list" and list_merge ~= "replace")
      if combines and weak:has(key) and py.kind(weak:get(key)) == kind then
        new = (kind == "dict" and merge or merge_lists)(weak:get(key), new)
      end
      merged:set(key, new)
    end
    return merged
  end
  return merge
end
