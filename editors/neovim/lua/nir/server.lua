--- Finding the server, and sending it the commands of docs/protocol.md.
local M = {}

--- The root of the repository that this plugin is in.
M.repository = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h:h:h:h')

M.how_to_install = ('run `cargo build --release` in %s, or put nir-lsp on PATH'):format(M.repository)

--- A shader of a buffer: by its number, or else the one at a line (from 0).
---@class nir.At
---@field buffer integer
---@field shader integer?
---@field line integer?

--- The server that was built beside this plugin, or else the one on PATH.
---@return string?
function M.find()
  return vim.iter({ vim.fs.joinpath(M.repository, 'target', 'release', 'nir-lsp'), 'nir-lsp' }):find(function(path)
    return vim.fn.executable(path) == 1
  end)
end

function M.warn_if_missing()
  local command = vim.lsp.config.nir.cmd
  if type(command) == 'table' and vim.fn.executable(command[1]) == 0 then
    vim.notify_once('nir-lsp was not found: ' .. M.how_to_install, vim.log.levels.WARN)
  end
end

--- The shader under the cursor.
---@return nir.At
function M.at_cursor()
  return { buffer = vim.api.nvim_get_current_buf(), line = vim.fn.line('.') - 1 }
end

---@param buffer integer
---@return vim.lsp.Client?
local function client_of(buffer)
  -- A command that is given with the file, as in `nvim dump.nir +NirPreview`, comes before the server is up.
  local function find()
    return vim.lsp.get_clients({ name = 'nir', bufnr = buffer })[1]
  end
  vim.wait(vim.bo[buffer].filetype == 'nir' and 2000 or 0, function()
    return find() ~= nil
  end, 10)
  return find()
end

---@param command string
---@param at nir.At
---@param more table?
local function parameters(command, at, more)
  local arguments = { uri = vim.uri_from_bufnr(at.buffer), shader = at.shader, line = not at.shader and at.line or nil }
  return { command = command, arguments = { vim.tbl_extend('force', arguments, more or {}) } }
end

--- JSON's nulls as nil. Some releases of Neovim leave `vim.NIL`, which is true.
---@generic T
---@param value T
---@return T
local function without_nulls(value)
  for key, item in pairs(type(value) == 'table' and value or {}) do
    if item == vim.NIL then
      value[key] = nil
    else
      without_nulls(item)
    end
  end
  return value
end

--- Runs a command. A failure goes to `on_failure`, or else to the user.
---@param command string
---@param at nir.At
---@param more table?
---@param on_result fun(result: table)
---@param on_failure fun(message: string)?
function M.execute(command, at, more, on_result, on_failure)
  on_failure = on_failure or function(message)
    vim.notify(message, vim.log.levels.ERROR)
  end
  local client = client_of(at.buffer)
  if not client then
    return on_failure('nir-lsp is not running for this buffer. Try :set filetype=nir, or :checkhealth nir')
  end
  client:request('workspace/executeCommand', parameters(command, at, more), function(failure, result)
    if failure then
      on_failure(failure.message)
    else
      on_result(without_nulls(result))
    end
  end, at.buffer)
end

--- The result of a command, if it comes soon.
---@param command string
---@param at nir.At
---@return table?
function M.execute_now(command, at)
  local client = client_of(at.buffer)
  local answer = client and client:request_sync('workspace/executeCommand', parameters(command, at), 5000, at.buffer)
  return answer and without_nulls(answer).result
end

return M
