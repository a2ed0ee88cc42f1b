-- Small conversions that adapters and validation share.

-- What a row of `calls` is. The last two are moved to tables of their own before the commit.
create or replace temp macro with_id() as 0::utinyint;
create or replace temp macro without_id() as 1::utinyint;  -- `id` is the line's digest
create or replace temp macro any_server() as 2::utinyint;  -- the same, but two servers may share it
create or replace temp macro outcome_line() as 3::utinyint;
create or replace temp macro bad_line() as 4::utinyint;

create or replace temp macro total_of(counts) as coalesce(list_sum(counts), 0)::bigint;

create or replace temp macro quoted(value) as
if(length(value) <= 32, value, 'a value of ' || length(value) || ' characters');

-- JSON, which some loggers write as a string that holds it.
create or replace temp macro unwrapped(value) as
if(
    ascii(value) = ascii('"'),
    if(json_valid(value ->> '$'), json(value ->> '$'), nullif(value, '""')),
    value
)::json;

-- An object of the entries that have a value; null with none.
create or replace temp macro object_of(entries) as
nullif(json_strip_nulls(to_json(entries))::varchar, '{}')::json;

create or replace temp macro in_modality(details, name) as
total_of([
    d.tokencount
    for d in from_json(unwrapped(details), '[{"modality": "varchar", "tokencount": "bigint"}]')
    if d.modality = name
]);

-- Labels such as ["env:prod", "beta"] as tags: {"env": "prod", "beta": "true"}.
create or replace temp macro labels_as_tags(labels) as
list_reduce(
    [
        json_object(split_part(l, ':', 1), if(contains(l, ':'), l[instr(l, ':') + 1:], 'true'))
        for l in nullif(list_filter(from_json(labels, '["varchar"]'), lambda l: l <> ''), [])
    ],
    lambda tags, tag: json_merge_patch(tags, tag)
);

create or replace temp macro whole_number(text) as
if(
    try_cast(text as double) = try_cast(text as integer) and try_cast(text as integer) >= 0,
    try_cast(text as integer),
    null
);

-- Unix time: the size tells seconds from milli-, micro- and nanoseconds.
create or replace temp macro unix_instant(number) as
try(make_timestamp((number * case
    when number < 1e11 then 1000000
    when number < 1e14 then 1000
    when number < 1e17 then 1
    else 0.001
end)::bigint));

-- ISO 8601, where no offset means UTC. Zone abbreviations are refused: CST and IST have several
-- meanings.
create or replace temp macro iso_instant(text) as
if(
    ends_with(text, 'Z') or not regexp_matches(text, '[A-Za-z]$'),
    make_timestamp(try(epoch_us(try_cast(text as timestamptz)))),
    null
);

-- A date in one of the `layouts` and then a time, as spreadsheets and loggers spell them.
create or replace temp macro spelled_instant(text, layouts) as
list_transform(
    [regexp_extract(
        upper(trim(text)),
        '^(.*?)(?:[,T ]+(\d\d?):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)? ?([AP]M)?)? ?(?:Z|UTC|GMT|([+-]\d\d:?\d\d))?$',
        ['day', 'hour', 'minute', 'second', 'fraction', 'half', 'zone']
    )],
    lambda t: iso_instant(
        strftime(try_strptime(t.day, layouts), '%Y-%m-%d') || if(
            t.hour = '',
            '',
            format(
                'T{:02d}:{}:{}.{}0{}',
                if(t.half = '', t.hour::integer, t.hour::integer % 12 + if(t.half = 'PM', 12, 0)),
                t.minute, lpad(t.second, 2, '0'), t.fraction, t.zone
            )
        )
    )
)[1];

create or replace temp macro day_first(text) as
spelled_instant(text, ['%d/%m/%y', '%d/%m/%Y', '%d-%m-%Y']);

create or replace temp macro month_first(text) as
spelled_instant(text, ['%m/%d/%y', '%m/%d/%Y', '%m-%d-%Y']);

-- Null when the text is no time, or when day and month could be either way round.
create or replace temp macro human_instant(text, date_order) as
coalesce(
    spelled_instant(text, [
        '%Y-%m-%d', '%Y/%m/%d', '%d.%m.%y', '%d.%m.%Y', '%Y.%m.%d', '%Y%m%d', '%d %b %Y',
        '%d-%b-%y', '%d-%b-%Y', '%d %B %Y', '%b %d, %Y', '%B %d, %Y', '%a, %d %b %Y'
    ]),
    case
        when date_order = 'dmy' then day_first(text)
        when date_order = 'mdy' then month_first(text)
        when day_first(text) <> month_first(text) then null
        else coalesce(day_first(text), month_first(text))
    end
);

create or replace temp macro plausible(ts) as
if(ts between timestamp '2018-01-01' and timestamp '2100-01-01', ts, null);

create or replace temp macro machine_instant(text) as
case instr(text, '-')
    when 5 then iso_instant(text)
    when 0 then unix_instant(try_cast(text as decimal(28, 6)))
end;

-- The characters that a count takes in a JSON object, with its key and a separator.
create or replace temp macro width_of(counts, key) as
coalesce(strlen(key) + 4 + strlen(counts[key]::varchar), 0);

create or replace temp macro uses_of(tool_usage, tool) as
try_cast(tool_usage ->> ('$.' || tool || '.num_requests') as bigint);

-- `{` and `[` differ in one bit.
create or replace temp macro is_nested(text) as
if(ascii(text) | 32 = ascii('{'), json_valid(text), false);

-- More than 10,000 levels. Taking out the innermost brackets 32 times leaves none of a real line's.
create or replace temp macro is_too_deep(line) as
case
    when strlen(line) < 20000 then false
    when strlen(line) - strlen(replace(replace(line, '[', ''), '{', '')) <= 10000 then false
    else strlen(list_reduce(
        list_resize([''], 32),
        lambda brackets, _: regexp_replace(brackets, '\{\}|\[\]', '', 'g'),
        regexp_replace(line, '"(?:[^"\\]|\\.)*"|[^\[\]{}"]+', '', 'g')
    )) > 2 * (10000 - 32)
end;

-- Where a count's key is followed by anything but null or a whole number of at most ten digits.
create or replace temp macro bad_count() as
'(?i)"(\w*(?:tokens|token_?count|requests))":'
|| '((?:[^\dn"]|n[^u]|"\D|"\d+[^\d".]|"?\d{11}|"?\d+\.0*[^0,}"]|\d+e)[^,}]*)';
