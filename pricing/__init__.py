"""Price data that ccost keeps beside the catalogue."""
