--- The read-only buffers and windows that the commands show.
local M = {}

---@param buffer integer
---@param lines string[]
function M.fill(buffer, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
end

--- A buffer that goes when its window does, and that `q` closes.
---@param name string
---@return integer
function M.scratch(name)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, ('nir://%d/%s'):format(buffer, name))
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].modifiable = false
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, desc = 'Close' })
  return buffer
end

--- Shows `buffer` beside the current window.
---@param buffer integer
---@param side 'left'|'right'
---@param enter boolean
---@return integer window
function M.split(buffer, side, enter)
  local window = vim.api.nvim_open_win(buffer, enter, { split = side })
  for option, value in pairs({ wrap = false, number = false, relativenumber = false, signcolumn = 'no', foldcolumn = '0' }) do
    vim.wo[window][0][option] = value
  end
  return window
end

--- Sets a window's heading to plain text.
---@param window integer
---@param text string
---@param highlight string?
function M.title(window, text, highlight)
  vim.wo[window][0].winbar = ('%%#%s# %s%%<'):format(highlight or 'WinBar', (text:gsub('%%', '%%%%')))
end

--- Moves to a line (from 0) of a buffer, in its window if it has one.
---@param buffer integer
---@param line integer
function M.go_to(buffer, line)
  if vim.fn.win_gotoid(vim.fn.win_findbuf(buffer)[1] or 0) == 0 then
    vim.api.nvim_open_win(buffer, true, { split = 'right' })
  end
  vim.cmd.normal({ "m'", bang = true })
  vim.fn.cursor(line + 1, 1)
  vim.cmd.normal({ '^zz', bang = true })
end

--- Opens two texts side by side in a new tab, at their first difference.
---@param diff { before: string, after: string }
---@param titles [string, string]
---@param on_accept fun()? What <CR> does, after closing the tab
function M.diff(diff, titles, on_accept)
  local origin = vim.api.nvim_get_current_win()
  local function close()
    vim.cmd.tabclose()
    vim.fn.win_gotoid(origin)
  end
  for side, text in ipairs({ diff.before, diff.after }) do
    local buffer = M.scratch(side == 1 and 'before' or 'after')
    M.fill(buffer, vim.split(text:gsub('\r?\n$', ''), '\r?\n'))
    if side == 1 then
      vim.cmd.sbuffer({ buffer, mods = { tab = vim.fn.tabpagenr() } })
    else
      vim.api.nvim_open_win(buffer, true, { split = 'right' })
    end
    -- Neovim colours a line that only one side has as added, even on the side before.
    vim.wo[0][0].winhighlight = (side == 1 and 'DiffAdd:DiffDelete,' or '') .. 'DiffDelete:NonText'
    -- With no file type, so that the server is not sent a copy.
    require('nir.parser').highlight(buffer)
    vim.cmd.diffthis()
    M.title(0, titles[side])
    vim.keymap.set('n', 'q', close, { buffer = buffer, desc = 'Close the diff' })
    if on_accept then
      vim.keymap.set('n', '<CR>', function()
        close()
        on_accept()
      end, { buffer = buffer, desc = 'Apply the pass' })
    end
  end
  vim.cmd('silent! normal! gg]c')
end

return M
