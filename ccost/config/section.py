"""The base of every table in ccost.toml."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A ValueError raised in `__post_init__` reaches the user with the table's name."""
