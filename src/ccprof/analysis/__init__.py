"""Pure functions over the model, one module a question."""
