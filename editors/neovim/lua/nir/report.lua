--- The rows of a comparison.
local M = {}

local LISTS = {
  { key = 'hurt', title = 'Hurt', highlight = 'Removed' },
  { key = 'helped', title = 'Helped', highlight = 'Added' },
  { key = 'changed', title = 'Otherwise changed' },
  { key = 'undecided', title = 'Undecided', highlight = 'DiagnosticWarn' },
}

--- A shader of a run. The fingerprint is that of the whole file, which is a path.
---@alias nir.Place { file: string, shader: integer, fingerprint: string }
---@alias nir.Places [nir.Place, nir.Place]
---@alias nir.Change { name: string, summary: string, places: nir.Places, parting: { message: string, places: nir.Places }? }
---@alias nir.Changes { count: integer, shaders: nir.Change[] }
---@alias nir.Statistic { name: string, values: [integer, integer], helped: integer, hurt: integer }

---@class nir.Report
---@field headline string
---@field notes string[]
---@field hurt nir.Changes
---@field helped nir.Changes
---@field changed nir.Changes
---@field undecided nir.Changes
---@field unpaired { name: string, file: string, shader: integer, fingerprint: string }[][]
---@field statistics nir.Statistic[]

---@class nir.ReportRow: nir.Line
---@field places nir.Places? What <CR> shows the diff of
---@field place nir.Place? Where `o` goes
---@field statistic string? What <CR> judges the shaders by

--- A function that pads the `field` of any of the items to the widest.
---@param items table[]
---@param field string
---@return fun(item: table): string
local function column(items, field)
  local width = vim.iter(items):fold(0, function(widest, item)
    return math.max(widest, vim.fn.strdisplaywidth(item[field]))
  end)
  return function(item)
    return item[field] .. (' '):rep(width - vim.fn.strdisplaywidth(item[field]))
  end
end

---@param changes nir.Change[]
---@param highlight string?
---@return nir.ReportRow[]
local function rows_of_changes(changes, highlight)
  local rows, summary_of = {}, column(changes, 'summary')
  for _, change in ipairs(changes) do
    local lead, parting = '  ' .. summary_of(change), change.parting
    local text = ('%s  %s'):format(lead, change.name)
    table.insert(rows, { text = text, highlight = highlight, highlighted = #lead, places = change.places, place = change.places[2] })
    if parting then
      table.insert(rows, { text = '    > ' .. parting.message, highlight = 'Special', places = parting.places, place = parting.places[2] })
    end
  end
  return rows
end

---@param statistics nir.Statistic[]
---@param by string?
---@return nir.ReportRow[]
local function rows_of_totals(statistics, by)
  local totals = {}
  for _, statistic in ipairs(statistics) do
    local before, after = unpack(statistic.values)
    local share = before > 0 and (' (%+.2f%%)'):format(100 * (after - before) / before) or ''
    if statistic.hurt + statistic.helped > 0 or statistic.name == by then
      table.insert(totals, vim.tbl_extend('error', statistic, { movement = ('%d → %d%s'):format(before, after, share) }))
    end
  end
  local name_of, movement_of = column(totals, 'name'), column(totals, 'movement')
  return vim.tbl_map(function(total)
    local text = ('  %s  %s  %d hurt, %d helped'):format(name_of(total), movement_of(total), total.hurt, total.helped)
    return { text = text, highlight = total.name == by and 'Special' or nil, statistic = total.name }
  end, totals)
end

---@param report nir.Report
---@param by string? The statistic that the user chose to judge by
---@return nir.ReportRow[]
function M.rows(report, by)
  local rows = { { text = report.headline } }
  for _, note in ipairs(report.notes) do
    table.insert(rows, { text = note })
  end
  table.insert(rows, { text = '<CR> diff, or judge by a total   o go to   x swap   r compare again   q close', highlight = 'Comment' })
  local function section(title, own)
    if own[1] then
      vim.list_extend(vim.list_extend(rows, { { text = '' }, { text = title, highlight = 'Title' } }), own)
    end
  end
  for _, list in ipairs(LISTS) do
    local changes = report[list.key]
    local cut = #changes.shaders < changes.count and (', the first %d of %d'):format(#changes.shaders, changes.count) or ''
    section(list.title .. cut, rows_of_changes(changes.shaders, list.highlight))
  end
  for side, title in ipairs({ 'Only in A', 'Only in B' }) do
    section(title, vim.tbl_map(function(shader)
      return { text = '  ' .. shader.name, place = shader }
    end, report.unpaired[side]))
  end
  section('Totals that changed', rows_of_totals(report.statistics, by))
  return rows
end

return M
