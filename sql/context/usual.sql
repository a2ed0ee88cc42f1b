-- One row: the size that 95% of prompts, and of each layer where it is used, stay within.
select
    quantile_disc(prompt, 0.95) as prompt,
    quantile_disc(nullif(columns('^(system|tools|working_memory|retrieval)_tokens$'), 0), 0.95)
from sized($first, $last)
