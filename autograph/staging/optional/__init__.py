"""Like `libraries/`, but each file is loaded only once the module that it names is imported."""
