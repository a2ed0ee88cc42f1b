"""Commands: they parse arguments, call the library and render."""
