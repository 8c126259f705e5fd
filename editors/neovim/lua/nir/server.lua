--- Finding the server, and sending it the commands of docs/reference/protocol.md.
local source = require('nir.source')
local view = require('nir.view')

local M = {}

--- How long a command waits for the server to come up.
local START_MS = 2000

--- The root of the repository that this plugin is in.
M.repository = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h:h:h:h')

M.how_to_install = ('run `cargo build --release` in %s, or put nir-lsp on PATH'):format(M.repository)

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

--- For a command that needs no buffer of NIR, which is what starts the server otherwise.
function M.start()
  local function is_running()
    return #vim.lsp.get_clients({ name = 'nir' }) > 0
  end
  if not is_running() and vim.lsp.start(vim.lsp.config.nir, { attach = false }) then
    vim.wait(START_MS, is_running, 10)
  end
end

--- A command that is given with the file, as in `nvim dump.nir +NirPreview`, comes before the server is up.
---@param uri string
function M.await_attachment(uri)
  local buffer = source.buffer(uri)
  if buffer and vim.bo[buffer].filetype == 'nir' then
    vim.wait(START_MS, function()
      return #vim.lsp.get_clients({ name = 'nir', bufnr = buffer }) > 0
    end, 10)
  end
end

--- The server that has the text: from its buffer, or else from its file.
---@param uri string
---@return vim.lsp.Client?
local function client_of(uri)
  local buffer = source.buffer(uri)
  local attached = buffer and vim.lsp.get_clients({ name = 'nir', bufnr = buffer })[1]
  if attached or buffer and (vim.bo[buffer].modified or vim.api.nvim_buf_get_name(buffer) == '') then
    return attached
  end
  return vim.lsp.get_clients({ name = 'nir' })[1]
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

--- Sends a command, and returns a function that cancels it.
---@param command string
---@param at nir.At
---@param more table?
---@param on_answer fun(result: table?, failure: string?)
---@return fun()?
function M.request(command, at, more, on_answer)
  local client = client_of(at.uri)
  if not client then
    return on_answer(nil, 'nir-lsp is not running for this buffer. Try :set filetype=nir, or :checkhealth nir')
  end
  local is_wanted = true
  local parameters = { command = command, arguments = { vim.tbl_extend('force', at, more or {}) } }
  local _, id = client:request('workspace/executeCommand', parameters, function(failure, result)
    if is_wanted then
      on_answer(not failure and without_nulls(result) or nil, failure and failure.message)
    end
  end, source.buffer(at.uri))
  return function()
    is_wanted = false
    if id and client.requests[id] then
      client:cancel_request(id)
    end
  end
end

--- Runs a command once. A failure goes to the user.
---@param command string
---@param at nir.At
---@param more table?
---@param on_result fun(result: table)
---@param on_end fun()? Comes first, with a result or without
---@return fun()? cancel
function M.execute(command, at, more, on_result, on_end)
  source.reload(at.uri)
  M.await_attachment(at.uri)
  return M.request(command, at, more, function(result, failure)
    if on_end then
      on_end()
    end
    if result then
      on_result(result)
    else
      view.tell(tostring(failure), vim.log.levels.ERROR)
    end
  end)
end

--- The result of a command, if it comes soon.
---@param command string
---@param at nir.At
---@return table?
function M.execute_now(command, at)
  local client = client_of(at.uri)
  local answer = client and client:request_sync('workspace/executeCommand', { command = command, arguments = { at } }, 5000)
  return answer and without_nulls(answer).result
end

return M
