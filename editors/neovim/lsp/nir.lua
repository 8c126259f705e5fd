---@type vim.lsp.Config
return {
  cmd = { require('nir.server').find() or 'nir-lsp' },
  filetypes = { 'nir' },
  init_options = { clientViews = true },
  before_init = function(params, config)
    -- With this the server has the checkout's opcodes before its first diagnostics.
    local mesa = vim.tbl_get(config, 'settings', 'nir', 'mesa')
    params.initializationOptions = vim.tbl_extend('keep', params.initializationOptions or {}, { mesa = mesa })
    -- Neovim 0.11 cannot be told to ask for diagnostics again, as when the checkout changes. So have them sent.
    if not vim.tbl_get(params.capabilities, 'workspace', 'diagnostics', 'refreshSupport') then
      params.capabilities.textDocument.diagnostic = nil
    end
  end,
  commands = {
    -- What a code lens or a code action opens.
    ['nir.show'] = function(command, context)
      ---@type nir.At|nir.TraceChange|{ view: string, target: string? }
      local show = command.arguments[1]
      local at = { uri = vim.uri_from_bufnr(context.bufnr), shader = show.shader, line = show.line, fingerprint = show.fingerprint }
      if show.view == 'preview' then
        require('nir.preview').open(at, show.target)
      elseif show.view == 'verify' then
        require('nir.verify').show(at)
      elseif show.view == 'export' then
        require('nir.export').show(at)
      elseif show.view == 'graph' then
        require('nir.graph').open(at)
      elseif show.view == 'slice' then
        require('nir.slice').show(at)
      elseif show.view == 'pressure' then
        require('nir.pressure').show(context.bufnr)
      elseif show.view == 'liveValues' then
        require('nir.live').show(at)
      elseif show.view == 'trace' then
        require('nir.trace').show(at, { thread = show.thread, iteration = show.iteration, loop = show.loop })
      elseif show.view == 'stopTrace' then
        require('nir.trace').stop(at)
      elseif show.view == 'logDiff' then
        require('nir.log').diff(at)
      elseif show.view == 'logValues' then
        require('nir.fault').values(at)
      elseif show.view == 'logReduce' then
        require('nir.fault').reduce(at)
      else
        require('nir.log').search(at.uri, show.view)
      end
    end,
  },
}
