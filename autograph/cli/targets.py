"""What a command works on: a file, or a function of a file or module."""

import importlib.machinery
import importlib.util
import os
import sys
import tokenize
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import reduce
from types import ModuleType
from typing import Any

import gast
from autograph_runtime.errors import AutographError
from autograph_runtime.recursion import deep_recursion


class CommandError(AutographError):
    """Something that the user can put right, reported on one line."""


@dataclass(frozen=True)
class NamedCode:
    """`file.py`, `file.py:name` or `package.module:name`."""

    location: str
    name: str | None

    @classmethod
    def parse(cls, text: str) -> "NamedCode":
        location, _, name = text.rpartition(":")
        if location and _is_dotted_name(name) and not os.path.exists(text):
            return cls(location, name)
        return cls(text, None)

    @property
    def is_file(self) -> bool:
        could_be_module = _is_dotted_name(self.location) and not self.location.endswith(".py")
        return self.name is None or os.path.isfile(self.location) or not could_be_module

    @deep_recursion
    def read(self) -> gast.Module:
        """Parse the file, without running it."""
        try:
            with tokenize.open(self.location) as file, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                text = file.read()
                # Some errors, such as a stray `break`, only show when compiling.
                compile(text, self.location, "exec", dont_inherit=True)
                return gast.parse(text, self.location)
        except OSError as error:
            raise CommandError(f"cannot read {self.location}: {error.strerror}") from None
        except SyntaxError as error:
            line = f":{error.lineno}" if error.lineno else ""
            raise CommandError(f"{self.location}{line}: {error.msg}") from None
        except (ValueError, RecursionError, MemoryError) as error:
            reason = str(error) or "it is nested too deeply"  # which 3.11's parser does not say
            raise CommandError(f"cannot read {self.location}: {reason}") from None

    def load(self) -> Any:
        """Run the file or import the module, and return the named object."""
        if self.name is None:
            raise CommandError(f"name a function, as in {self.location}:function")
        if self.is_file:
            self.read()
        sys.path.insert(0, os.path.dirname(self.location) if self.is_file else os.getcwd())
        try:
            with redirect_stdout(sys.stderr):
                module = self._run() if self.is_file else importlib.import_module(self.location)
        except (Exception, SystemExit) as error:
            raise CommandError(f"cannot import {self.location}: {error}") from None
        try:
            return reduce(getattr, self.name.split("."), module)
        except AttributeError:
            raise CommandError(f"{self.location} has no function named {self.name}") from None

    def _run(self) -> ModuleType:
        name = os.path.splitext(os.path.basename(self.location))[0]
        loader = importlib.machinery.SourceFileLoader(name, os.path.abspath(self.location))
        module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader))
        module.__file__ = loader.path
        sys.modules.setdefault(name, module)
        loader.exec_module(module)
        return module


def _is_dotted_name(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))
