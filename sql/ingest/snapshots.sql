-- One row of `mapped` per response, for formats that log one again and again as its output grows.
-- merge.sql would end with the same calls, after checking and storing each snapshot.
with measured as (
    select
        *,
        hash(line) as snapshot_hash,
        from_json(usage, '{
            "input_tokens": "varchar", "cache_read_input_tokens": "varchar",
            "cache_creation_input_tokens": "varchar", "output_tokens": "varchar"
        }') as counts,
        whole_number(counts['output_tokens']) as output
    from mapped
),

responses as (
    select
        * exclude (line, line_hash, ts, usage, snapshot_hash, counts, output),
        [counts.input_tokens, counts.cache_read_input_tokens, counts.cache_creation_input_tokens]
            as prompt_counts,
        -- A doubtful row stays apart, to be judged alone.
        if(id is null or output is null, line, '{}') as line,
        min(ts) as ts,
        arg_max({usage: usage, line_hash: snapshot_hash}, (output, usage)) as last
    from measured
    group by all
)

select * exclude (prompt_counts, last), last.usage, last.line_hash from responses
