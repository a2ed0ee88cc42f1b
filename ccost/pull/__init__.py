"""Bills from the providers' admin APIs."""
