select (select count(*) from calls) as calls, (select count(*) from outcomes) as outcomes
