-- The methods of dicts, lists and tuples. This file is searched first.
local py = require("runtime.py")

local function items(dict)
  local pairs = py.list()
  for key, value in dict:each() do
    pairs[#pairs + 1] = py.tuple({ key, value })
  end
  return pairs
end

local function values(dict)
  local found = py.list()
  for _, value in dict:each() do
    found[#found + 1] = value
  end
  return found
end

local function get(dict, key, default)
  local value = dict:get(py.defined(key))
  if value == nil then
    return default
  end
  return value
end

local function pop_key(dict, key, default)
  local value = get(dict, key, default)
  if value == nil then
    py.fail("there is no key %s", py.repr(key))
  end
  dict:remove(key)
  return value
end

local function popitem(dict)
  local key = dict:keys()[dict:len()]
  if key == nil then
    py.fail("the dict is empty")
  end
  return py.tuple({ key, pop_key(dict, key) })
end

local function setdefault(dict, key, default)
  if not dict:has(key) then
    dict:set(key, default)
  end
  return dict:get(key)
end

local function update(dict, sources, entries)
  if #sources > 1 then
    py.fail("takes at most one positional argument")
  elseif #sources == 1 then
    py.update(dict, sources[1])
  end
  py.update(dict, entries)
end

local function fromkeys(_, keys, value)
  local dict = py.dict()
  for _, key in ipairs(py.items(keys)) do
    dict:set(key, value)
  end
  return dict
end

---An index as a slice reads it: from the end if negative, and never outside the sequence.
---@param sequence any[]
---@param index any
---@return integer
local function clamped(sequence, index)
  index = py.to_index(index)
  return index < 0 and math.max(index + #sequence, 0) or math.min(index, #sequence)
end

---@param list any[]
---@param index any
---@return integer position from 1
local function position_of(list, index)
  index = py.to_index(index)
  if index < -#list or index >= #list then
    py.fail(#list == 0 and "the list is empty" or "the index %d is out of range", index)
  end
  return index % #list + 1
end

local function index_of(sequence, item, start, stop)
  local skipped = clamped(sequence, start or 0)
  local part = start and py.slice(sequence, skipped, clamped(sequence, stop or #sequence)) or sequence
  local position = py.position(part, item) or py.fail("%s is not in the %s", py.repr(item), py.kind(sequence))
  return skipped + position - 1
end

local function count(sequence, item)
  local found = 0
  for _, other in ipairs(sequence) do
    found = found + (py.equal(other, item) and 1 or 0)
  end
  return found
end

local function extend(list, more)
  more = py.items(more)
  py.check_items(#list + #more)
  table.move(more, 1, #more, #list + 1, py.writable(list))
end

local function clear_list(list)
  for position = #py.writable(list), 1, -1 do
    list[position] = nil
  end
end

local function reverse(list)
  local last = #py.writable(list)
  for position = 1, last // 2 do
    list[position], list[last + 1 - position] = list[last + 1 - position], list[position]
  end
end

local function sort(list, key, descending)
  local key_of = key ~= py.None and function(item) return py.call(key, { item }) end or nil
  table.move(py.sorted(list, key_of, py.truthy(descending)), 1, #list, 1, py.writable(list))
end

return {
  { "dict.items(dict)", "The pairs of key and value.", items },
  { "dict.keys(dict)", "The keys.", py.to_list },
  { "dict.values(dict)", "The values.", values },
  { "dict.get(dict, key, default=None)", "The value of a key, or the default.", get, takes_undefined = true },
  { "dict.copy(dict)", "A shallow copy.", function(dict) return dict:copy() end },
  { "dict.fromkeys(dict, keys, value=None)", "A new dict in which each of the keys has the value.", fromkeys },
  { "dict.update(_dict, *source, **entries)", "Sets the entries of a dict, of pairs or of named arguments.", update },
  { "dict.setdefault(dict, key, default=None)", "The value of a key, which is first set if missing.", setdefault },
  { "dict.pop(dict, key, default?)", "Removes a key, and gives its value.", pop_key },
  { "dict.popitem(dict)", "Removes the last entry, and gives it as a pair.", popitem },
  { "dict.clear(dict)", "Removes every entry.", function(dict) dict:clear() end },
  { "dict.__setitem__(dict, key, value)", "Sets one entry.", function(dict, key, value) dict:set(key, value) end },
  { "dict.__delitem__(dict, key)", "Removes one entry.", function(dict, key) pop_key(dict, key) end },
  { "dict.__contains__(dict, key)", "Whether it has the key.", function(dict, key) return dict:has(key) end },
  {
    "list.index(list, item, start?, stop?)", "The index of the first equal item.", index_of,
    aliases = { "tuple.index" },
  },
  { "list.count(list, item)", "How many items are equal to this one.", count, aliases = { "tuple.count" } },
  { "list.copy(list)", "A shallow copy.", py.to_list },
  {
    "list.append(list, item)", "Adds an item at the end.",
    function(list, item) table.insert(py.writable(list), item) end,
  },
  { "list.extend(list, items)", "Adds several items at the end.", extend },
  {
    "list.insert(list, index, item)", "Adds an item before an index.",
    function(list, index, item) table.insert(py.writable(list), clamped(list, index) + 1, item) end,
  },
  {
    "list.pop(list, index=-1)", "Removes the item at an index, and gives it.",
    function(list, index) return table.remove(py.writable(list), position_of(list, index)) end,
  },
  {
    "list.remove(list, item)", "Removes the first equal item.",
    function(list, item) table.remove(py.writable(list), index_of(list, item) + 1) end,
  },
  { "list.clear(list)", "Removes every item.", clear_list },
  { "list.reverse(list)", "Reverses the list in place.", reverse },
  { "list.sort(list, key=None, reverse=False)", "Sorts the list in place.", sort },
  {
    "list.__setitem__(list, index, item)", "Replaces the item at an index.",
    function(list, index, item) py.writable(list)[position_of(list, index)] = item end,
  },
}
