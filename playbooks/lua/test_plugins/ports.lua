local tests = {}

---@param port integer
---@return boolean
function tests.privileged(port)
  return port < 1024
end

return tests
