--- A shader before and after a pass, or in two runs, side by side in a tab. It stays, and is marked once its source differs.
local Watch = require('nir.watch')
local view = require('nir.view')

local M = {}

local opened = 0

--- Opens the diff at its first difference, or at `afterLine`.
---@param diff { before: string, after: string, afterLine: integer? }
---@param shaders [nir.At, nir.At] What each side is about
---@param titles [string, string]
---@param check { question: function, reads_from_disk: string[]? } Of a watcher. The diff is old while it fails
---@param on_accept fun()?
local function open(diff, shaders, titles, check, on_accept)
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
    local at = shaders[side]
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
  watch = Watch.new(buffers[2], shaders[2].uri, {
    question = check.question,
    reads_from_disk = check.reads_from_disk,
    on_answer = function(_, failure)
      for side, buffer in ipairs(buffers) do
        view.title(buffer, (failure and '[old] ' or watch:note()) .. titles[side], failure and 'WarningMsg')
      end
    end,
  })
  -- The source may have changed while the diff was made.
  watch:ask()
end

---@param diff { before: string, after: string, afterLine: integer? }
---@param at nir.At The shader that it is about, with its fingerprint
---@param titles [string, string]
---@param on_accept fun()? What <CR> does, after closing the tab
function M.open(diff, at, titles, on_accept)
  local function question()
    return 'nir.shaderText', at
  end
  open(diff, { at, at }, titles, { question = question }, on_accept)
end

--- Of a shader in each of two runs.
---@param diff { before: string, after: string, names: [string, string] }
---@param places nir.Places
function M.open_pair(diff, places)
  local shaders, titles, uris = {}, {}, {}
  for side, place in ipairs(places) do
    uris[side] = vim.uri_from_fname(place.file)
    shaders[side] = { uri = uris[side], shader = place.shader }
    -- The name ends in the file's whole path.
    local name = diff.names[side]:sub(1, -#place.file - 1) .. vim.fn.fnamemodify(place.file, ':~:.')
    titles[side] = (side == 1 and 'A: %s   q close' or 'B: %s'):format(name)
  end
  local function question()
    return 'nir.comparePair', { uri = uris[1] }, { places = places }
  end
  open(diff, shaders, titles, { question = question, reads_from_disk = uris })
end

return M
