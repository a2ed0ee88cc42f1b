"""Providers' bills, stored so that each token and each dollar counts once.

read      finds a file's adapter: anthropic, openai, openrouter, plain, or one of the clouds
bill      turns the adapter's draft into tokens and dollars per billing day
parts     says which files are one export
cells     says which days, workspaces and kinds of charge an export speaks for
editions  judges whether it may take the place of the stored export of its kind
load      stores it, or takes it out
settle    chooses among kinds of export that state the same usage
view      names the models, for analyses
"""
