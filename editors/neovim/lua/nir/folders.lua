--- Notices writes below folders, which can have too many files to poll.
local M = {}

--- The server passes over these too, and an editor's swap files are among them.
---@param name string
---@return boolean
local function is_shown(name)
  return not vim.startswith(vim.fs.basename(name), '.')
end

--- Watches the folders that are at or below `paths` now, and returns a function that ends that.
---@param paths string[]
---@param on_write fun()
---@return fun()
function M.watch(paths, on_write)
  local handles = {}
  local function add(folder)
    local handle = assert(vim.uv.new_fs_event())
    table.insert(handles, handle)
    handle:start(folder, {}, function(_, name)
      if is_shown(name or '') then
        on_write()
      end
    end)
    for name, kind in vim.fs.dir(folder) do
      if kind == 'directory' and is_shown(name) then
        add(vim.fs.joinpath(folder, name))
      end
    end
  end
  for _, path in ipairs(paths) do
    if vim.fn.isdirectory(path) == 1 then
      add(path)
    end
  end
  return function()
    for _, handle in ipairs(handles) do
      handle:close()
    end
  end
end

return M
