---The address and port of each named backend.
---@param names string[]
---@return string[]
return function(names)
  local by_name, addresses = {}, {}
  for _, backend in ipairs(prov.vars.backends) do
    by_name[backend.name] = backend
  end
  for i, name in ipairs(names) do
    local backend = by_name[name] or error("there is no backend named " .. name)
    addresses[i] = backend.address .. ":" .. backend.port
  end
  return addresses
end
