--- :NirCompare: the shaders that differ between two runs. Both are read from disk, and compared again on a write.
local Watch = require('nir.watch')
local report = require('nir.report')
local server = require('nir.server')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

---@class nir.Comparison
---@field buffer integer
---@field paths [string, string] A, from before a change, and B. Each is a file or a folder
---@field by string? The statistic that judges a shader, in place of its instructions
---@field watch nir.Watch
---@field rows nir.ReportRow[]

--- By their buffers.
---@type table<integer, nir.Comparison>
local comparisons = {}

--- The first file of the runs that has edits which the comparison cannot see.
---@param paths [string, string]
---@return string?
local function unsaved_in(paths)
  local edited = vim.iter(vim.fn.getbufinfo({ bufmodified = 1, bufloaded = 1 })):find(function(buffer)
    return vim.fs.relpath(paths[1], buffer.name) or vim.fs.relpath(paths[2], buffer.name)
  end)
  return edited and vim.fs.basename(edited.name)
end

---@param comparison nir.Comparison
local function set_title(comparison)
  local paths, unsaved = comparison.paths, unsaved_in(comparison.paths)
  local title = ('%s%sA is %s, B is %s%s'):format(
    comparison.watch.is_current and '' or '[reading] ',
    unsaved and ('[without the unsaved edits of %s] '):format(unsaved) or '',
    vim.fn.fnamemodify(paths[1], ':~:.'),
    vim.fn.fnamemodify(paths[2], ':~:.'),
    comparison.by and ', judged by ' .. comparison.by or ''
  )
  view.title(comparison.buffer, title, unsaved and 'WarningMsg')
end

---@param comparison nir.Comparison
---@param rows nir.ReportRow[]
local function render(comparison, rows)
  local is_first = not comparison.rows[1]
  comparison.rows = rows
  view.list(comparison.buffer, rows)
  local first = vim.iter(ipairs(rows)):find(function(_, row)
    return row.place
  end)
  if is_first and first then
    view.start_at(comparison.buffer, first)
  end
  set_title(comparison)
end

--- Fails if a file is no longer the one that was compared.
---@param places nir.Places
---@param on_result fun(diff: table)
local function with_diff(places, on_result)
  server.execute('nir.comparePair', { uri = vim.uri_from_fname(places[1].file) }, { places = places }, on_result)
end

---@param place nir.Place
local function go_to(place)
  with_diff({ place, place }, function()
    require('nir.log').go_to({ uri = vim.uri_from_fname(place.file), shader = place.shader })
  end)
end

---@param comparison nir.Comparison
local function map_keys(comparison)
  ---@param action fun(row: nir.ReportRow)
  local function map(key, description, action)
    vim.keymap.set('n', key, function()
      action(comparison.rows[vim.fn.line('.')] or {})
    end, { buffer = comparison.buffer, desc = description })
  end
  map('<CR>', 'Show the diff, or judge by this total', function(row)
    if row.places then
      with_diff(row.places, function(diff)
        require('nir.diff').open_pair(diff, row.places)
      end)
    elseif row.place then
      go_to(row.place)
    elseif row.statistic then
      M.show(comparison.paths, row.statistic ~= comparison.by and row.statistic or nil, comparison.buffer)
    end
  end)
  map('o', 'Go to the shader', function(row)
    return row.place and go_to(row.place)
  end)
  map('x', 'Swap the runs', function()
    M.show({ comparison.paths[2], comparison.paths[1] }, comparison.by, comparison.buffer)
  end)
  map('r', 'Compare again', function()
    comparison.watch:outdate()
  end)
end

---@param paths [string, string]
---@param by string?
---@param buffer integer? Of the comparison that this one replaces
function M.show(paths, by, buffer)
  local uris = vim.tbl_map(vim.uri_from_fname, paths)
  buffer = buffer or view.buffer(uris[1], 'comparison')
  if comparisons[buffer] then
    comparisons[buffer].watch:close()
  end
  -- Its rows are too long for a split.
  if vim.fn.win_gotoid(vim.fn.win_findbuf(buffer)[1] or 0) == 0 then
    vim.cmd.sbuffer({ buffer, mods = { tab = vim.fn.tabpagenr(), silent = true } })
  end
  vim.wo[view.window(buffer, 'left')][0].cursorline = true

  local comparison = { buffer = buffer, paths = paths, by = by, rows = {} }
  local function retitle()
    if comparisons[buffer] == comparison then
      set_title(comparison)
    end
  end
  comparison.watch = Watch.new(buffer, uris[1], {
    reads_from_disk = uris,
    question = function()
      server.start()
      return 'nir.compare', { uri = uris[1] }, { other = uris[2], by = by }
    end,
    on_answer = function(result, failure)
      render(comparison, result and report.rows(result, by) or { { text = failure, highlight = 'WarningMsg' } })
    end,
    on_outdated = retitle,
    on_close = function()
      comparisons[buffer] = nil
    end,
  })
  comparisons[buffer] = comparison
  vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI', 'BufWritePost', 'BufUnload', 'BufEnter' }, {
    group = comparison.watch.group,
    callback = vim.schedule_wrap(retitle),
  })
  map_keys(comparison)
  render(comparison, {})
  comparison.watch:ask()
end

---@param words string[]
function M.run(_, _, words)
  if #words < 2 then
    return view.tell('Use :NirCompare with two files or two folders', vim.log.levels.ERROR)
  end
  local paths = vim.tbl_map(function(word)
    return vim.fs.normalize(vim.fs.abspath(word), { expand_env = false })
  end, { words[1], words[2] })
  M.show(paths, words[3] and table.concat(words, ' ', 3))
end

return M
