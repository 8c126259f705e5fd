--- The read-only buffers and windows that the commands show.
local M = {}

local colours = vim.api.nvim_create_namespace('nir.list')
local dimmed = vim.api.nvim_create_namespace('nir.stale')
vim.api.nvim_set_hl(0, 'NirStale', { link = 'Comment', default = true })

---@param buffer integer
---@param lines string[]
function M.fill(buffer, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
end

---@class nir.Line
---@field text string
---@field highlight string?
---@field highlighted integer? How many of its bytes have the highlight, if not all

--- Fills a buffer with coloured lines.
---@param buffer integer
---@param lines nir.Line[]
function M.list(buffer, lines)
  M.fill(buffer, vim.tbl_map(function(line)
    return (line.text:gsub('\n', ' '))
  end, lines))
  vim.api.nvim_buf_clear_namespace(buffer, colours, 0, -1)
  for index, line in ipairs(lines) do
    if line.highlight then
      vim.api.nvim_buf_set_extmark(buffer, colours, index - 1, 0, { end_col = line.highlighted or #line.text, hl_group = line.highlight })
    end
  end
end

--- Scrolls a buffer's windows to the top, with the cursor on a line (from 1).
---@param buffer integer
---@param line integer
function M.start_at(buffer, line)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.fn.win_execute(window, ('call winrestview({"lnum": %d, "col": 0, "topline": 1})'):format(line))
  end
end

--- The buffer for one kind of view of a source. It goes when its window does, and `q` closes it.
---@param uri string
---@param kind string
---@return integer
function M.buffer(uri, kind)
  local buffer = vim.fn.bufadd(('nir://%s/%s'):format(uri, kind))
  for option, value in pairs({ buftype = 'nofile', bufhidden = 'wipe', swapfile = false, buflisted = false, undolevels = -1 }) do
    vim.bo[buffer][option] = value
  end
  vim.fn.bufload(buffer)
  vim.bo[buffer].modifiable = false
  vim.keymap.set('n', 'q', '<Cmd>bwipeout<CR>', { buffer = buffer, desc = 'Close' })
  return buffer
end

--- The reverse of `buffer`.
---@param buffer integer
---@return string? uri, string? kind
function M.identify(buffer)
  return vim.api.nvim_buf_get_name(buffer):match('^nir://(.+)/([^/]+)$')
end

--- The window of `buffer` in this tab, or a new one beside the current.
---@param buffer integer
---@param side 'left'|'right'
---@param width integer?
---@return integer window
function M.window(buffer, side, width)
  local window = vim.fn.bufwinid(buffer)
  if window == -1 then
    window = vim.api.nvim_open_win(buffer, false, { split = side, width = width })
  end
  for option, value in pairs({ wrap = false, number = false, relativenumber = false, signcolumn = 'no', foldcolumn = '0' }) do
    vim.wo[window][0][option] = value
  end
  return window
end

--- Sets the heading of a buffer's windows to plain text.
---@param buffer integer
---@param text string
---@param highlight string?
function M.title(buffer, text, highlight)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.wo[window][0].winbar = ('%%#%s# %s%%<'):format(highlight or 'WinBar', (text:gsub('%%', '%%%%')))
  end
end

--- Greys out what the buffer shows, and says why at the top of its window, however that is scrolled.
--- With no `reason`, undoes that.
---@param buffer integer
---@param reason string?
function M.mark_stale(buffer, reason)
  local group = vim.api.nvim_create_augroup('nir.stale.' .. buffer, {})
  local function close_banner()
    pcall(vim.api.nvim_win_close, vim.b[buffer].nir_banner or -1, true)
  end
  close_banner()
  vim.api.nvim_buf_clear_namespace(buffer, dimmed, 0, -1)
  local window = vim.fn.win_findbuf(buffer)[1]
  if not reason or not window then
    return vim.api.nvim_del_augroup_by_id(group)
  end
  vim.api.nvim_buf_set_extmark(buffer, dimmed, 0, 0, { end_row = vim.api.nvim_buf_line_count(buffer), hl_group = 'NirStale' })

  local text = vim.api.nvim_create_buf(false, true)
  vim.bo[text].bufhidden = 'wipe'
  M.fill(text, vim.split(reason, '\n'))
  local place = { relative = 'win', win = window, row = 0, col = 0, width = vim.api.nvim_win_get_width(window), height = 1 }
  local banner = vim.api.nvim_win_call(window, function()
    return vim.api.nvim_open_win(text, false, vim.tbl_extend('error', place, { style = 'minimal', border = 'none', focusable = false }))
  end)
  vim.b[buffer].nir_banner = banner
  for option, value in pairs({ wrap = true, linebreak = true, winbar = '', winhighlight = 'Normal:ErrorMsg' }) do
    vim.wo[banner][0][option] = value
  end
  vim.api.nvim_win_set_height(banner, vim.api.nvim_win_text_height(banner, {}).all)
  vim.api.nvim_create_autocmd('BufUnload', { group = group, buffer = buffer, callback = close_banner })
  vim.api.nvim_create_autocmd('WinResized', {
    group = group,
    callback = function()
      if not vim.api.nvim_buf_is_loaded(buffer) then
        return true
      elseif vim.list_contains(vim.v.event.windows, window) then
        M.mark_stale(buffer, reason)
      end
    end,
  })
end

--- Tells the user something. What would need a "Press ENTER" prompt goes in a floating window instead.
---@param message string
---@param level integer?
function M.tell(message, level)
  if vim.fn.strdisplaywidth(message) <= vim.v.echospace and not message:find('\n') then
    vim.cmd.redraw()
    vim.notify(message, level)
  else
    vim.lsp.util.open_floating_preview(vim.split(message, '\n'), '', { border = 'single', focus = false })
  end
end

--- Tells as much as fits the command line.
---@param message string
function M.tell_briefly(message)
  M.tell(vim.fn.printf('%.*S', vim.v.echospace, message))
end

return M
