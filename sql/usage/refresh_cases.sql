-- Compute again the cases of the conversations that `changed` touches.

create or replace temp table changed_conversations as
select distinct conversation_id from changed where conversation_id is not null;

delete from cache.cases where conversation_id in (from changed_conversations);

insert into cache.cases
with their_calls as not materialized (
    from calls semi join changed_conversations using (conversation_id)
),
their_outcomes as not materialized (
    from outcomes semi join changed_conversations using (conversation_id)
)
from cases_among('their_calls', 'their_outcomes');
