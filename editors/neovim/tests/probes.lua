--- What the tests' expressions can call, inside the Neovim that they drive.

function Text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
end

--- The buffers of the views whose names have `/NAME` in them: "passes", or "small.log/passes".
function ViewBuffers(name)
  return vim.tbl_filter(function(buffer)
    local full = vim.api.nvim_buf_get_name(buffer)
    return vim.startswith(full, 'nir://') and full:find('/' .. vim.pesc(name) .. '[-%d]*$') ~= nil
  end, vim.api.nvim_list_bufs())
end

function ViewBuffer(name)
  return ViewBuffers(name)[1]
end

function View(name)
  return ViewBuffer(name) and Text(ViewBuffer(name)) or ''
end

function Heading(name)
  local window = vim.fn.win_findbuf(ViewBuffer(name) or -1)[1]
  return window and vim.wo[window].winbar or ''
end

--- The text of the floating windows, which no scrolling hides.
function Floating()
  local texts = {}
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    if vim.api.nvim_win_get_config(window).relative ~= '' then
      table.insert(texts, Text(vim.api.nvim_win_get_buf(window)))
    end
  end
  return table.concat(texts, '\n')
end

--- The lines of a buffer, by default the current one, with marks of that kind.
function Marked(kind, buffer)
  buffer = buffer ~= 0 and buffer or vim.api.nvim_get_current_buf()
  local marks = vim.api.nvim_buf_get_extmarks(buffer, vim.api.nvim_create_namespace('nir.' .. kind), 0, -1, {})
  return vim.tbl_map(function(mark)
    return vim.fn.getbufoneline(buffer, mark[2] + 1)
  end, marks)
end

--- The lines of the current buffer that have marks of that kind, each after its mark's text and before its colour.
function Beside(kind)
  local marks = vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace('nir.' .. kind), 0, -1, { details = true })
  return vim.iter(marks):map(function(mark)
    local chunks = mark[4].virt_text
    local text = vim.iter(chunks):map(function(chunk)
      return chunk[1]
    end):join('')
    return ('%s|%s|%s'):format(text, vim.trim(vim.fn.getline(mark[2] + 1)), chunks[1][2] or '')
  end):join('\n')
end

--- Those that the AMD preview marks.
function Linked(buffer)
  return Marked('links.amd', buffer)
end

--- The inlay hint that is drawn on the first line that matches, which it scrolls to.
function Hint(pattern)
  local place, line = vim.fn.winsaveview(), vim.fn.match(vim.fn.getline(1, '$'), pattern)
  vim.fn.cursor(line + 1, 1)
  vim.cmd.redraw()
  vim.fn.winrestview(place)
  local hints = vim.api.nvim_create_namespace('nvim.lsp.inlayhint')
  local mark = vim.api.nvim_buf_get_extmarks(0, hints, { line, 0 }, { line, -1 }, { details = true })[1]
  return mark and vim.inspect(mark[4].virt_text) or ''
end

function Errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

Told = {}
local notify = vim.notify
vim.notify = function(message, ...)
  table.insert(Told, message)
  assert(vim.fn.strdisplaywidth(message) <= vim.v.echospace, 'it needs a prompt')
  notify(message, ...)
end

-- Picks the first choice that starts with `Wanted`.
vim.ui.select = function(items, options, choose)
  choose(vim.iter(items):find(function(item)
    return vim.startswith(options.format_item(item), Wanted)
  end))
end
