-- Division without doubles: amounts become whole numbers of 1e-18 dollars, and back.

create or replace temp macro scaled(usd) as
trunc(usd)::hugeint * 1000000000000000000 + (usd % 1 * 1000000000000000000)::hugeint;

create or replace temp macro unscaled(number) as
number::decimal(38, 0) * 0.000000000000000001;

-- Rounded half away from zero, to 12 decimals. Null when there is nothing to divide by.
create or replace temp macro quotient(usd, count) as
((scaled(usd) // nullif(count, 0) + sign(usd) * 500000) // 1000000)::decimal(38, 0)
    * 0.000000000001;

create or replace temp macro ratio(part, whole) as
(part / nullif(whole, 0))::decimal(38, 12);

-- usd * part / whole, cut to 18 decimals. The remainder goes apart so that nothing overflows.
create or replace temp macro portion(usd, part, whole) as
unscaled(scaled(usd) // nullif(whole, 0) * part + scaled(usd) % nullif(whole, 0) * part // whole);
