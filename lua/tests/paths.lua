-- Tests of paths on the controller.
local expect = require("filters.shared.expect")
local native = require("runtime.native")
local py = require("runtime.py")

---@param path any
---@param follow_links boolean
---@return Dict?
local function status_of(path, follow_links)
  local status = native.path_status(expect.path(path), follow_links)
  return status ~= py.None and status or nil
end

---@param kind string? any, if nil
---@param follow_links boolean
local function leads_to(kind, follow_links)
  return function(path)
    local status = status_of(path, follow_links)
    return status ~= nil and (not kind or status:get("kind") == kind)
  end
end

local function existing(path)
  return status_of(path, true) or py.raise("not_found", "there is no file %s", py.repr(path))
end

local function mount(path)
  local own = status_of(path, false)
  local parent = own and own:get("kind") ~= "link" and status_of(path .. "/..", false)
  return parent and (own:get("device") ~= parent:get("device") or py.equal(own, parent)) or false
end

return {
  {
    "abs(path)", "Whether the path is absolute.",
    function(path) return expect.path(path):sub(1, 1) == "/" end, aliases = { "is_abs" },
  },
  { "exists(path)", "Whether the path leads to anything on the controller.", leads_to(nil, true) },
  { "link_exists(path)", "Whether the path exists on the controller, if only as a broken link.", leads_to(nil, false) },
  {
    "file(path)", "Whether the path leads to a regular file on the controller.", leads_to("file", true),
    aliases = { "is_file" },
  },
  {
    "directory(path)", "Whether the path leads to a directory on the controller.", leads_to("directory", true),
    aliases = { "is_dir" },
  },
  {
    "link(path)", "Whether the path is a symbolic link on the controller.", leads_to("link", false),
    aliases = { "is_link" },
  },
  { "mount(path)", "Whether the path is a mount point on the controller.", mount, aliases = { "is_mount" } },
  {
    "same_file(path, other)", "Whether both paths lead to one file on the controller.",
    function(a, b) return py.equal(existing(a), existing(b)) end, aliases = { "is_same_file" },
  },
}
