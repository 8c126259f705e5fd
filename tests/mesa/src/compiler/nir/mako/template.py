"""A stand-in for Mako, so that the tests need only Python. The importer never renders a template."""
