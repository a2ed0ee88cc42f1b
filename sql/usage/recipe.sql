-- One row: digests of the rules and prices that the cache was computed from.
select tokens, dollars from cache.recipe
