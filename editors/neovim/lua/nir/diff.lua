--- A shader before and after a pass, side by side in a tab. It stays as it is, and is marked once its source differs.
local Watch = require('nir.watch')
local view = require('nir.view')

local M = {}

local opened = 0

--- Opens the diff at its first difference, or at `afterLine`.
---@param diff { before: string, after: string, afterLine: integer? }
---@param at nir.At The shader that it is about, with its fingerprint
---@param titles [string, string]
---@param on_accept fun()? What <CR> does, after closing the tab
function M.open(diff, at, titles, on_accept)
  local origin, buffers = vim.api.nvim_get_current_win(), {}
  local function close()
    -- Unlike :tabclose, this also works in the last tab.
    for _, buffer in ipairs(buffers) do
      pcall(vim.api.nvim_buf_delete, buffer, {})
    end
    vim.fn.win_gotoid(origin)
  end
  opened = opened + 1
  for side, text in ipairs({ diff.before, diff.after }) do
    local buffer = view.buffer(at.uri, ('%s-%d'):format(side == 1 and 'before' or 'after', opened))
    buffers[side], vim.b[buffer].nir_shader, vim.b[buffer].nir_fingerprint = buffer, at.shader, at.fingerprint
    view.fill(buffer, vim.split(text:gsub('\r?\n$', ''), '\r?\n'))
    if side == 1 then
      vim.cmd.sbuffer({ buffer, mods = { tab = vim.fn.tabpagenr(), silent = true } })
    else
      vim.api.nvim_open_win(buffer, true, { split = 'right' })
    end
    -- Neovim colours a line that only one side has as added, even on the side before.
    vim.wo[0][0].winhighlight = (side == 1 and 'DiffAdd:DiffDelete,' or '') .. 'DiffDelete:NonText'
    -- With no file type, so that the server is not sent a copy.
    require('nir.parser').highlight(buffer)
    vim.cmd.diffthis()
    view.title(buffer, titles[side])
    vim.keymap.set('n', 'q', close, { buffer = buffer, desc = 'Close the diff' })
    if on_accept then
      vim.keymap.set('n', '<CR>', function()
        close()
        on_accept()
      end, { buffer = buffer, desc = 'Apply the pass' })
    end
  end
  vim.cmd(diff.afterLine and ('silent! normal! %dGzv^zz'):format(diff.afterLine + 1) or 'silent! normal! gg]c')

  local watch
  watch = Watch.new(buffers[2], at.uri, {
    question = function()
      return 'nir.shaderText', at
    end,
    on_answer = function(_, failure)
      for side, buffer in ipairs(buffers) do
        view.title(buffer, (failure and '[old] ' or watch:note()) .. titles[side], failure and 'WarningMsg')
      end
    end,
  })
  -- The source may have changed while the diff was made.
  watch:ask()
end

return M
