"""The two failures that a user can mend. The command line prints either as a sentence."""


class InputError(ValueError):
    """What was given cannot be used; the message names the cause and the way out."""


class Unavailable(RuntimeError):
    """A model, corpus or benchmark is not on this machine and could not be fetched."""
