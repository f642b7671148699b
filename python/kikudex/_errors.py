"""The errors that the extension raises too."""


class InputError(ValueError):
    """An argument, a setting or a file is wrong. The message names the cause and the fix."""

    __module__ = "kikudex"


class SetUpError(RuntimeError):
    """The patterns show a wrong set-up, such as a flip or a wrong phase.

    The message has the fix as lines of a config. Pass each ``[section]`` as a keyword argument.
    """

    __module__ = "kikudex"
