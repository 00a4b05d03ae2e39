local filters = {}

function filters.wrap(text, left, right)
  return (left or "<") .. text .. (right or ">")
end

function filters.count_arguments(...)
  return select("#", ...)
end

function filters.same(value)
  return value
end

function filters.stamp(mapping)
  mapping.b.c, mapping.a, mapping.new = mapping.b.c + 1, nil, { z = 1, y = { true, prov.none } }
  return mapping
end

function filters.names(mapping)
  local names = {}
  for name in pairs(mapping) do
    names[#names + 1] = prov.filter("upper", name)
  end
  return names
end

function filters.reach(name)
  return _ENV[name] ~= nil
end

function filters.explode(value)
  return value.missing.field
end

function filters.spin(_)
  while true do
    pcall(function()
      while true do end
    end)
  end
end

function filters.knot(_)
  local knot = {}
  knot[1] = knot
  return knot
end

local kept

function filters.keep(mapping)
  kept = kept or mapping
  return kept.a
end

return filters
