-- One row per quarter hour (slot, first_ts..ts) and kind of call. Small: use it where it will do.
-- It has, in exact decimal:
--   provider, model (as logs and bills meet), day (in the provider's billing timezone),
--   scope, job, journey, step, account, service_tier, region, is_waste, prompt_tokens, extras,
--   calls, unknown_usage_calls, unpriced_calls, unpriced_tokens, unpriced_uses,
--   <type>_tokens (null when unknown), rate_<type> (per token; null when unpriced), usd_<type>,
--   usd_fees, rate_source, total_usd, effective_usd, retry_waste_usd, cache_write_usd and
--   cache_savings_usd.
create or replace temp view priced_usage as from priced('exact_usage')
