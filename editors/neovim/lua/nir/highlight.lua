--- Marks on lines of a source. They are about its text as it was, so they go when that changes.
local source = require('nir.source')
local view = require('nir.view')

local M = {}

--- Marks of one kind in a buffer replace each other.
---@param kind string
---@param buffer integer
---@return integer namespace
function M.clear(kind, buffer)
  local namespace = vim.api.nvim_create_namespace('nir.' .. kind)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  return namespace
end

--- Marks lines of the text that an answer was about, unless the buffer has changed since.
---@param kind string
---@param uri string
---@param version integer? The answer's, which has none if the file was read from disk
---@param lines integer[] From 0
---@param look vim.api.keyset.set_extmark|fun(place: integer): vim.api.keyset.set_extmark For all, or by the place in `lines`
---@return boolean is_marked
function M.set(kind, uri, version, lines, look)
  local buffer = source.buffer(uri)
  if not buffer or version and version ~= vim.lsp.util.buf_versions[buffer] then
    return false
  end
  local namespace = M.clear(kind, buffer)
  for place, line in ipairs(lines) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, type(look) == 'function' and look(place) or look)
  end
  local function clear()
    M.clear(kind, buffer)
    return true
  end
  vim.api.nvim_buf_attach(buffer, false, { on_lines = clear, on_reload = clear, on_detach = clear })
  return true
end

--- Runs a command that highlights what belongs to the cursor's line, or with ! clears that.
---@param command string
---@param kind string
---@param clears boolean
---@param show fun(at: nir.At)
function M.run(command, kind, clears, show)
  local at = source.at_cursor()
  if clears then
    M.clear(kind, source.buffer(at.uri) or 0)
  elseif at.line then
    show(at)
  else
    view.tell(('Use :%s on a line of the file itself'):format(command), vim.log.levels.ERROR)
  end
end

return M
