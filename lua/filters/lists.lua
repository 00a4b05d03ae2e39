-- Filters that reshape lists.
local keys = require("filters.shared.keys")
local py = require("runtime.py")

local None = py.None
local NULLS = { [None] = true, None = true, null = true }

local function flatten(value, levels, skip_nulls)
  local flat, visited, skips = py.list(), 0, py.truthy(skip_nulls)

  local function add(items, depth)
    visited = visited + #items
    py.check_items(visited)
    for i = 1, #items do
      local item = py.defined(items[i])
      if depth >= 1 and py.is_sequence(item) then
        add(item, depth - 1)
      elseif not (skips and NULLS[item]) then
        flat[#flat + 1] = item
      end
    end
  end
  add(py.items(value), levels == None and math.huge or py.to_number(levels) or py.to_index(levels))
  return flat
end

local function batch(value, linecount, fill_with)
  local size, batches, current = py.to_number(linecount) or py.to_index(linecount), py.list(), nil
  for _, item in ipairs(py.items(value)) do
    if not current or #current == size then
      current = py.list()
      batches[#batches + 1] = current
    end
    current[#current + 1] = item
  end
  if current and fill_with ~= None then
    py.check_items(size)
    for i = #current + 1, size do
      current[i] = fill_with
    end
  end
  return batches
end

local function slice(value, slices, fill_with)
  local items, count, columns, taken = py.items(value), py.to_index(slices), py.list(), 0
  if count == 0 then
    py.fail("the number of slices must not be zero")
  end
  py.check_items(count)
  for i = 1, count do
    local is_long = i <= #items % count
    local size = #items // count + (is_long and 1 or 0)
    columns[i] = py.list(table.move(items, taken + 1, taken + size, 1, {}))
    if fill_with ~= None and not is_long then
      columns[i][size + 1] = fill_with
    end
    taken = taken + size
  end
  return columns
end

---@param iterables any[]
---@return any[][] lists
---@return integer shortest
---@return integer longest
local function measured(iterables)
  local lists, shortest, longest = {}, math.maxinteger, 0
  for i, iterable in ipairs(iterables) do
    lists[i] = py.items(iterable)
    shortest, longest = math.min(shortest, #lists[i]), math.max(longest, #lists[i])
  end
  return lists, shortest, longest
end

local function rows(lists, count, fill)
  local zipped = py.list()
  py.check_items(count * #lists)
  for i = 1, count do
    zipped[i] = py.tuple()
    for j, list in ipairs(lists) do
      zipped[i][j] = fill
      if i <= #list then
        zipped[i][j] = list[i]
      end
    end
  end
  return zipped
end

local function zip(iterables, strict)
  local lists, shortest, longest = measured(iterables)
  if py.truthy(strict) and shortest ~= longest then
    py.fail("the lists differ in length")
  end
  return rows(lists, shortest)
end

local function zip_longest(iterables, fillvalue)
  local lists, _, longest = measured(iterables)
  return rows(lists, longest, fillvalue)
end

---@param value any
---@param what string
---@return integer
local function not_negative(value, what)
  local count = py.to_index(value)
  return count >= 0 and count or py.fail("%s must not be negative", what)
end

local function product(iterables, times)
  local lists, shortest = measured(iterables)
  local width, count = #lists * (not_negative(times, "repeat") + 0.0), 1
  py.check_items(width)
  for column = 1, shortest > 0 and width or 0 do
    count = count * #lists[(column - 1) % #lists + 1]
    py.check_items(count * width)
  end
  local tuples = py.list()
  for i = 1, (shortest > 0 or width == 0) and count or 0 do
    local tuple, rest = py.tuple(), i - 1
    for column = math.tointeger(width), 1, -1 do
      local list = lists[(column - 1) % #lists + 1]
      tuple[column], rest = list[rest % #list + 1], rest // #list
    end
    tuples[i] = tuple
  end
  return tuples
end

---Every way to pick `size` of the items, in the order of their positions.
---@param items any[]
---@param size integer
---@param in_any_order boolean permutations, or else combinations
---@return any[]
local function picks(items, size, in_any_order)
  local tuples, chosen, used, count = py.list(), {}, {}, 1.0
  if size > #items then
    return tuples
  end
  for i = 1, in_any_order and size or math.min(size, #items - size) do
    count = count * (#items - i + 1) / (in_any_order and 1 or i)
    py.check_items(count * size)
  end

  local function pick(column, from)
    if column > size then
      tuples[#tuples + 1] = py.tuple(table.move(chosen, 1, size, 1, {}))
      return
    end
    for i = from, in_any_order and #items or #items - size + column do
      if not used[i] then
        chosen[column], used[i] = items[i], true
        pick(column + 1, in_any_order and 1 or i + 1)
        used[i] = false
      end
    end
  end
  pick(1, 1)
  return tuples
end

local function permutations(value, size)
  local items = py.items(value)
  return picks(items, size == None and #items or not_negative(size, "r"), true)
end

local function combinations(value, size)
  return picks(py.items(value), not_negative(size, "r"), false)
end

---Appends in place, since adding list to list would take quadratic time.
local function sum_of_lists(items, get, start)
  local total = py.to_list(start)
  for _, item in ipairs(items) do
    local more = py.binary("+", py.list(), get(item))
    py.check_items(#total + #more)
    table.move(more, 1, #more, #total + 1, total)
  end
  return total
end

local function sum(value, attribute, start)
  local items, get = py.items(value), keys.getter(attribute)
  if type(start) == "string" then
    py.fail("cannot add strings; use join")
  elseif py.kind(start) == "list" then
    return sum_of_lists(items, get, start)
  end
  -- Like Python, make up for what adding floats rounds away.
  local total, lost = start, 0.0
  for _, item in ipairs(items) do
    local before, term = total, get(item)
    total = py.binary("+", before, term)
    if math.type(before) == "float" and type(term) == "number" and math.abs(total) < math.huge then
      lost = lost + (math.abs(before) >= math.abs(term) and before - total + term or term - total + before)
    end
  end
  return lost ~= 0 and total + lost or total
end

return {
  {
    "flatten(items, levels=None, skip_nulls=True)",
    "The items of nested lists in one list, without None, 'None' and 'null'.", flatten,
  },
  { "batch(items, linecount, fill_with=None)", "Lists of so many items each; the last may be filled up.", batch },
  { "slice(items, slices, fill_with=None)", "So many lists of nearly equal length.", slice },
  { "zip(*lists, strict=False)", "Tuples of the lists' first items, second items and so on, to the shortest.", zip },
  { "zip_longest(*lists, fillvalue=None)", "The same as zip, to the end of the longest list.", zip_longest },
  { "product(*lists, repeat=1)", "Every tuple with one item from each list.", product },
  { "permutations(items, r=None)", "Every ordering of r of the items, or of all.", permutations },
  { "combinations(items, r)", "Every choice of r of the items.", combinations },
  { "sum(items, attribute=None, start=0)", "The items, or an attribute of each, added to start.", sum },
}
