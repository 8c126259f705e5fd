---@type vim.lsp.Config
return {
  cmd = { require('nir.server').find() or 'nir-lsp' },
  filetypes = { 'nir' },
  init_options = { clientViews = true },
  commands = {
    -- What a code lens or a code action opens.
    ['nir.show'] = function(command, context)
      ---@type { view: string, target: string?, shader: integer? }
      local show = command.arguments[1]
      local at = { uri = vim.uri_from_bufnr(context.bufnr), shader = show.shader }
      if show.view == 'preview' then
        require('nir.preview').open(at, show.target)
      elseif show.view == 'graph' then
        require('nir.graph').open(at)
      elseif show.view == 'logDiff' then
        require('nir.log').diff(at)
      else
        require('nir.log').search(at.uri, show.view)
      end
    end,
  },
}
