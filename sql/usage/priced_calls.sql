-- One row per call or pass: the columns of priced_usage, and id, ts, conversation_id, turn, attempt,
-- operation_id, status, tenant, channel, tags and context.
-- A call's own `outcome` is not its case's: see `cases`.
create or replace temp view priced_calls as
with attributed_calls as not materialized (from attributed('calls'))
from priced('attributed_calls');
