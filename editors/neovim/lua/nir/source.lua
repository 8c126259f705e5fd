--- The text that a view is about. It is known by its URI, which outlives its buffer.
local M = {}

--- A shader of a source: by its number, or else the one at a line (from 0). With neither, the whole source.
---@class nir.At
---@field uri string
---@field shader integer?
---@field line integer?
---@field fingerprint string? What the user saw of the shader. The server refuses if it is now another

--- The shader under the cursor. In a view, what that is about.
---@return nir.At
function M.at_cursor()
  local viewed = require('nir.view').identify(0)
  if viewed then
    return { uri = viewed, shader = vim.b.nir_shader, fingerprint = vim.b.nir_fingerprint }
  end
  return { uri = vim.uri_from_bufnr(0), line = vim.fn.line('.') - 1 }
end

--- A copy of a log, as the user saw it.
---@param uri string
---@param copy nir.Copy
---@return nir.At
function M.at_copy(uri, copy)
  return { uri = uri, shader = copy.shader, fingerprint = copy.fingerprint }
end

--- Its buffer, while it is open.
---@param uri string
---@return integer?
function M.buffer(uri)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    return vim.api.nvim_buf_is_loaded(buffer) and vim.uri_from_bufnr(buffer) == uri
  end)
end

--- The line (from 0) that a buffer's cursor is on, if it has a window.
---@param buffer integer?
---@return integer?
function M.cursor_line(buffer)
  local window = buffer == vim.api.nvim_get_current_buf() and vim.api.nvim_get_current_win()
    or buffer and vim.fn.win_findbuf(buffer)[1]
  return window and vim.api.nvim_win_get_cursor(window)[1] - 1 or nil
end

---@param uri string
---@return string? path
function M.path(uri)
  return vim.startswith(uri, 'file:') and vim.uri_to_fname(uri) or nil
end

---@param uri string
---@return string
function M.name(uri)
  return vim.fs.basename(M.path(uri) or uri)
end

--- Reads the file again if it has changed, unless the user has edited its buffer.
---@param uri string
function M.reload(uri)
  local buffer, path = M.buffer(uri), M.path(uri)
  if buffer and path and not vim.bo[buffer].modified and vim.uv.fs_stat(path) then
    vim.cmd(('silent checktime %d'):format(buffer))
  end
end

--- Goes to its window, or opens one.
---@param uri string
function M.show(uri)
  local buffer = M.buffer(uri)
  if buffer and vim.fn.win_gotoid(vim.fn.win_findbuf(buffer)[1] or 0) == 1 then
    return
  end
  vim.cmd(('silent botright vsplit %s'):format(vim.fn.fnameescape(M.path(uri) or uri)))
end

---@param uri string
---@param line integer From 0
function M.go_to(uri, line)
  M.show(uri)
  vim.cmd.normal({ "m'", bang = true })
  vim.fn.cursor(line + 1, 1)
  vim.cmd.normal({ '^zz', bang = true })
end

return M
