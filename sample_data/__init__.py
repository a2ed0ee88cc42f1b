"""A generated month of a support bot, with its bills."""
