-- `fields` with any provider's usage block turned into five disjoint counts.
with own as (
    select
        * replace (unwrapped(usage) as usage),
        if(strlen(usage) < 160, from_json(usage, '{
            "input_tokens": "uinteger", "output_tokens": "uinteger", "cache_read_tokens": "uinteger",
            "cache_write_tokens": "uinteger", "cache_write_1h_tokens": "uinteger"
        }'), null) as plain
    from fields
),

-- Our own block with whole numbers is the usual case, and needs no other check. Any other key,
-- quote, sign or fraction would make the block longer than these.
shaped as (
    select
        *,
        usage is null or strlen(usage) > 1 and strlen(usage) = 1
            + width_of(plain, 'input_tokens') + width_of(plain, 'output_tokens')
            + width_of(plain, 'cache_read_tokens') + width_of(plain, 'cache_write_tokens')
            + width_of(plain, 'cache_write_1h_tokens') as is_plain
    from own
),

-- Keys go to lower case without underscores, so that each spelling of one is the same key.
folded as (
    select *, if(is_plain, null, replace(lower(usage), '_', '')) as block from shaped
),

parsed as (
    select
        *,
        if(is_plain, null, from_json(block, '{
            "inputtokens": "bigint", "prompttokens": "bigint", "prompttokencount": "bigint",
            "totalinputtokens": "bigint", "tooluseprompttokencount": "bigint",
            "totaltoolusetokens": "bigint",

            "outputtokens": "bigint", "completiontokens": "bigint",
            "candidatestokencount": "bigint", "responsetokencount": "bigint",
            "totaloutputtokens": "bigint", "thoughtstokencount": "bigint",
            "totalthoughttokens": "bigint", "totaltokens": "bigint",

            "cachereadtokens": "bigint", "cachereadinputtokens": "bigint",
            "cachereadinputtokencount": "bigint", "cachedtokens": "bigint",
            "promptcachehittokens": "bigint", "numcachedtokens": "bigint",
            "cachedinputtokens": "bigint", "promptcachedtokens": "bigint",
            "cachedcontenttokencount": "bigint", "totalcachedtokens": "bigint",

            "cachewritetokens": "bigint", "cachewrite1htokens": "bigint",
            "cachecreationinputtokens": "bigint", "cachewriteinputtokens": "bigint",
            "cachewriteinputtokencount": "bigint", "promptcachecreationtokens": "bigint",
            "cachecreation": {"ephemeral5minputtokens": "bigint", "ephemeral1hinputtokens": "bigint"},
            "cachedetails": "json",

            "prompttokensdetails": "json", "inputtokensdetails": "json", "inputtokendetails": "json",
            "completiontokensdetails": "json", "outputtokensdetails": "json",
            "outputtokendetails": "json", "candidatestokensdetails": "json",
            "cachetokensdetails": "json", "iterations": "json",
            "servertooluse": {"websearchrequests": "bigint"},
            "servicetier": "varchar", "traffictype": "varchar", "speed": "varchar",
            "inferencegeo": "varchar", "issum": "boolean", "nummodelrequests": "bigint"
        }')) as u
    from folded
),

detailed as (
    select
        *,
        unwrapped(coalesce(u.prompttokensdetails, u.inputtokensdetails, u.inputtokendetails))
            as input_details,
        if(input_details is null, null, from_json(input_details, '{
            "cachedtokens": "bigint", "cacheread": "bigint", "cachereadtokens": "bigint",
            "cachewritetokens": "bigint", "cachecreationtokens": "bigint", "cachecreation": "bigint",
            "audiotokens": "bigint", "audio": "bigint", "imagetokens": "bigint",
            "websearchrequests": "bigint",
            "cachedtokensdetails": {"audiotokens": "bigint", "imagetokens": "bigint"},
            "cachewritetokensdetails": {"ttl12htokens": "bigint"},
            "cachecreationtokendetails": {"ephemeral1hinputtokens": "bigint"}
        }')) as given,
        if(is_plain, null, from_json(
            coalesce(u.completiontokensdetails, u.outputtokensdetails, u.outputtokendetails),
            '{"audiotokens": "bigint", "audio": "bigint", "imagetokens": "bigint", "reasoningtokens": "bigint"}'
        )) as made,
        if(u.iterations is null, null, passes_in(unwrapped(u.iterations))) as passes
    from parsed
),

named as (
    select
        *,
        if(is_plain, plain.input_tokens, coalesce(
            u.prompttokens, u.inputtokens, u.prompttokencount, u.totalinputtokens
        )) as prompt,
        if(is_plain, plain.output_tokens, coalesce(
            u.completiontokens, u.outputtokens, u.candidatestokencount, u.responsetokencount,
            u.totaloutputtokens
        )) as completion,
        if(is_plain, plain.cache_read_tokens, greatest(
            u.cachereadtokens, u.cachereadinputtokens, u.cachereadinputtokencount, u.cachedtokens,
            u.promptcachehittokens, u.numcachedtokens, u.cachedinputtokens, u.promptcachedtokens,
            u.cachedcontenttokencount, u.totalcachedtokens, given.cachedtokens, given.cacheread,
            given.cachereadtokens
        )) as cache_reads,
        -- Providers count one-hour writes inside their writes; we count them apart.
        if(is_plain, 0, greatest(
            u.cachecreation.ephemeral1hinputtokens,
            given.cachecreationtokendetails.ephemeral1hinputtokens,
            if(u.cachedetails is null, 0, total_of([
                d.inputtokens
                for d in from_json(u.cachedetails, '[{"ttl": "varchar", "inputtokens": "bigint"}]')
                if d.ttl = '1h'
            ]))
        )) as hour_inside,
        if(is_plain, plain.cache_write_tokens, coalesce(
            greatest(
                u.cachewritetokens, u.cachecreationinputtokens, u.cachewriteinputtokens,
                u.cachewriteinputtokencount, u.promptcachecreationtokens, given.cachewritetokens,
                given.cachecreationtokens, given.cachecreation,
                u.cachecreation.ephemeral5minputtokens + hour_inside
            ),
            nullif(hour_inside, 0)
        )) as cache_writes,
        if(is_plain, plain.cache_write_1h_tokens, u.cachewrite1htokens) as hour_apart,
        coalesce(u.prompttokencount, u.totalinputtokens) is not null as is_gemini
    from detailed
),

measured as (
    select
        *,
        coalesce(cache_reads, 0) + coalesce(cache_writes, 0) as cached,
        u.totaltokens - prompt - coalesce(completion, 0) as surplus,
        coalesce(prompt, completion, cache_reads, cache_writes, hour_apart) is not null as has_counts
    from named
),

-- Whether the input count holds the cache follows the block's format, not the model.
judged as (
    select
        *,
        case
            when is_plain then false
            when is_gemini then true
            when surplus = cached and coalesce(made.reasoningtokens, 0) = 0 then false
            when coalesce(
                u.prompttokens, u.cachedtokens, u.cachedinputtokens, u.promptcachedtokens
            ) is not null or input_details is not null then true
            -- Converse's total holds the cache, so a total without it shows that the input does.
            else surplus = 0 and contains(usage, '"inputTokens"') and contains(block, 'cachereadinput')
        end as holds_cache
    from measured
)

select
    * exclude (plain, u, given, made, passes, input_details, service_tier, region),
    coalesce(prompt, 0) - if(holds_cache, cached, 0)
        + if(is_gemini, coalesce(u.tooluseprompttokencount, u.totaltoolusetokens, 0), 0)
        + added(passes, 'input_tokens') as input_tokens,
    coalesce(cache_reads, 0) + added(passes, 'cache_read_tokens') as cache_read_tokens,
    coalesce(cache_writes, 0) - hour_inside + added(passes, 'cache_write_tokens')
        as cache_write_tokens,
    coalesce(hour_apart, 0) + hour_inside + added(passes, 'cache_write_1h_tokens')
        as cache_write_1h_tokens,
    coalesce(completion, 0) + added(passes, 'output_tokens') + case
        when is_gemini then coalesce(u.thoughtstokencount, u.totalthoughttokens, 0)
        -- xAI and Gemini's OpenAI-style endpoint show reasoning only in the total.
        when u.prompttokens is not null and surplus > 0 and (holds_cache or cached = 0) then surplus
        else 0
    end as output_tokens,
    case
        -- The sum of many requests is no long prompt.
        when u.issum or u.nummodelrequests > 1 then 0
        when passes is not null then list_max([p.prompt_tokens for p in passes if p.role <> 'other'])
    end as largest_pass_tokens,
    if(passes is null, null, other_models_in(passes)) as other_models,
    if(
        tool_usage is null and (is_plain or not regexp_matches(
            block, '(?:audio|image|ttl12h|search)\w*":"?[1-9]|"(?:audio|image|video)"[,}]'
        )),
        null,
        object_of({
            input_audio: nullif(if(
                is_gemini,
                in_modality(input_details, 'audio') - in_modality(u.cachetokensdetails, 'audio'),
                coalesce(given.audiotokens, given.audio)
                    - coalesce(given.cachedtokensdetails.audiotokens, 0)
            ), 0),
            input_image: nullif(if(
                is_gemini,
                in_modality(input_details, 'image') - in_modality(u.cachetokensdetails, 'image'),
                given.imagetokens - coalesce(given.cachedtokensdetails.imagetokens, 0)
            ), 0),
            input_video: nullif(
                in_modality(input_details, 'video') - in_modality(u.cachetokensdetails, 'video'), 0
            ),
            cache_read_audio: nullif(coalesce(
                given.cachedtokensdetails.audiotokens, in_modality(u.cachetokensdetails, 'audio')
            ), 0),
            cache_write_12h: nullif(given.cachewritetokensdetails.ttl12htokens, 0),
            output_audio: nullif(coalesce(
                made.audiotokens, made.audio, in_modality(u.candidatestokensdetails, 'audio')
            ), 0),
            output_image: nullif(
                coalesce(made.imagetokens, in_modality(u.candidatestokensdetails, 'image')), 0
            ),
            web_search: nullif(greatest(
                u.servertooluse.websearchrequests, given.websearchrequests,
                uses_of(tool_usage, 'web_search')
            ), 0),
            file_search: nullif(uses_of(tool_usage, 'file_search'), 0),
            image_generation: nullif(coalesce(
                uses_of(tool_usage, 'image_gen'),
                sign(try_cast(tool_usage ->> '$.image_gen.total_tokens' as bigint))
            ), 0)
        })
    ) as extras,
    case
        when u.speed = 'fast' then 'fast'
        when service_tier is not null then service_tier
        -- Read again from the block as it was written, for the underscores in the value.
        when u.servicetier = 'standard' then 'standard'
        when coalesce(u.servicetier, u.traffictype) is not null
            then regexp_extract(usage, '(?i)"(?:service_?tier|traffic_?type)":"([^"]*)"', 1)
    end as service_tier,
    coalesce(region, nullif(u.inferencegeo, 'notavailable')) as region
from judged
