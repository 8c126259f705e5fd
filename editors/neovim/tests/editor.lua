--- A second Neovim with a screen, so that keys, cursor events, floating windows and prompts all happen.
local M = {}

--- Not a measure of speed: a test that hangs should fail.
local PATIENCE_MS = tonumber(vim.env.PATIENCE_MS) or 60000
local probes = vim.fs.joinpath(vim.fs.dirname(arg[0]), 'probes.lua')
local scratch = vim.fn.tempname()
vim.fn.mkdir(scratch)
local channel

---@param code string
function M.lua(code, ...)
  return vim.rpcrequest(channel, 'nvim_exec_lua', code, { ... })
end

--- Starts it, in place of the one that was running.
function M.restart()
  if channel then
    vim.fn.jobstop(channel)
  end
  local command = { vim.v.progpath, '--clean', '--embed', '--headless', '-n', '--cmd', 'set runtimepath+=. columns=120 lines=24' }
  channel = vim.fn.jobstart(command, { rpc = true })
  M.lua('dofile(...)', probes)
end

---@param keys string
function M.press(keys)
  vim.rpcrequest(channel, 'nvim_input', keys)
end

--- Waits until an expression, as text, holds `expected`; with `absent`, until it doesn't.
---@param expression string
---@param expected string
---@param absent boolean?
function M.expect(expression, expected, absent)
  local seen
  local function holds()
    local mode = vim.rpcrequest(channel, 'nvim_get_mode')
    assert(not vim.startswith(mode.mode, 'r'), 'there is a prompt')
    if mode.blocking then
      return false
    end
    seen = M.lua('local value = ' .. expression .. '; return type(value) == "string" and value or vim.inspect(value)')
    return (seen:find(expected, 1, true) == nil) == (absent == true)
  end
  assert(vim.wait(PATIENCE_MS, holds, 30), ('%s\nshould%s hold %q, but is:\n%s'):format(expression, absent and ' not' or '', expected, seen))
end

--- Edits a file in the current window.
---@param path string
function M.edit(path)
  M.press('<Esc>:silent edit ' .. vim.fn.fnameescape(path) .. '<CR>')
  M.expect('#vim.lsp.get_clients({ name = "nir", bufnr = 0 }) .. vim.fn.expand("%:p")', '1' .. vim.fn.fnamemodify(path, ':p'))
end

function M.close_all()
  M.press('<Esc>:silent! tabonly | silent! only | silent! %bwipeout! | lua Told = {}<CR>')
  M.expect('#vim.api.nvim_list_wins() .. "[" .. vim.fn.bufname() .. "]"', '1[]')
end

---@param path string
function M.open(path)
  M.close_all()
  M.edit(path)
end

--- Writes a file as a driver would, behind the editor's back.
---@param name string
---@param text string
---@param mode 'w'|'a'|nil
---@return string path
function M.write(name, text, mode)
  local path = vim.fs.joinpath(scratch, name)
  vim.fn.mkdir(vim.fs.dirname(path), 'p')
  local file = assert(io.open(path, mode or 'w'))
  file:write(text)
  file:close()
  return path
end

--- A compute shader that stores the end of a chain of `steps` instructions, the last of which is `opcode`.
---@param steps integer
---@param opcode string
---@return string
function M.shader(steps, opcode)
  local lines = {
    'shader: MESA_SHADER_COMPUTE',
    'workgroup_size: 64, 1, 1',
    'impl main {',
    '    block b0:',
    '    32 %0 = load_const (0x00000000)',
    '    32 %1 = @load_local_invocation_index',
  }
  for step = 1, steps do
    table.insert(lines, ('    32 %%%d = %s %%%d, %%1'):format(step + 1, step == steps and opcode or 'imul', step))
  end
  table.insert(lines, ('    @store_ssbo (%%%d, %%0, %%0) (wrmask=x, access=none, align_mul=4, align_offset=0)'):format(steps + 1))
  return table.concat(lines, '\n') .. '\n    block b1:\n}\n'
end

local passed, failed = 0, 0

---@param name string
---@param steps fun()
function M.test(name, steps)
  if not name:find(vim.env.ONLY or '') then
    return
  end
  local is_ok, failure = xpcall(function()
    steps()
    M.expect('"[" .. vim.fn.execute("messages"):gsub("E%d+:", "traceback") .. "]"', 'traceback', true)
  end, debug.traceback)
  if is_ok then
    passed = passed + 1
    io.stdout:write('ok ', name, '\n')
  else
    failed = failed + 1
    io.stdout:write('FAILED ', name, '\n', failure, '\n')
    M.restart()
  end
end

function M.finish()
  vim.fn.jobstop(channel)
  io.stdout:write(('%d passed, %d failed\n'):format(passed, failed))
  vim.cmd.cquit({ count = math.min(failed, 1) })
end

M.restart()
return M
