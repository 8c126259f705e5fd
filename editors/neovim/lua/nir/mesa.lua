--- :NirMesa. The server runs a checkout's code, so only the user's own setting or command names one.
local view = require('nir.view')

local M = {}

--- The checkout that the working folder is in.
---@return string?
local function workspace()
  local folder = vim.fs.normalize(vim.fn.getcwd())
  for _, top in ipairs(vim.list_extend({ folder }, vim.iter(vim.fs.parents(folder)):totable())) do
    if vim.uv.fs_stat(vim.fs.joinpath(top, 'src/compiler/nir/nir_opcodes.py')) then
      return top
    end
  end
end

local has_offered = false

--- Says once that there is a checkout to use, unless one is named already.
---@param client vim.lsp.Client
function M.offer(client)
  if has_offered or vim.tbl_get(client.settings, 'nir', 'mesa') or vim.env.NIR_LSP_MESA or not workspace() then
    return
  end
  has_offered = true
  view.tell('This is a Mesa checkout. :NirMesa uses its opcodes, and runs its code')
end

---@param folder string?
---@param turns_off boolean
function M.run(folder, turns_off)
  folder = turns_off and '' or folder and vim.fs.abspath(vim.fs.normalize(folder)) or workspace()
  if not folder then
    return view.tell('The working folder is in no Mesa checkout. Name one: :NirMesa DIR', vim.log.levels.ERROR)
  end
  local change = { nir = { mesa = folder } }
  vim.lsp.config('nir', { settings = change })
  for _, client in ipairs(vim.lsp.get_clients({ name = 'nir' })) do
    client.settings = vim.tbl_deep_extend('force', client.settings, change)
    client:notify('workspace/didChangeConfiguration', { settings = client.settings })
  end
end

return M
