#!/usr/bin/env bash
# A tour of knndb, which `make demo` runs. The argument is a folder for what it writes.
set -euo pipefail
folder=$1

say() {
    printf '\n# %s\n' "$*" >&2
}

# Shows a command, and runs it.
knndb() {
    local shown=() word
    for word in "$@"; do
        [[ $word == *" "* ]] && word="\"$word\""
        shown+=("$word")
    done
    printf '\n$ knndb %s\n' "${shown[*]}" >&2
    command knndb "$@" --format table
}

say "Load 1,387 sales as they are, and learn what makes two houses alike."
knndb load sales examples/sales.csv --label price --id sale --location place=latitude,longitude
knndb tune sales --regress --save best > /dev/null

say "Price three more, each with a range that holds nine prices in ten."
knndb regress sales examples/to_value.csv --model best --coverage 0.9 --run offers

say "Show the sales behind the first."
knndb explain offers S137 --neighbours 2 --attributes 3

say "The same is there for any SQL client."
knndb sql "SELECT rank, example, label, adjusted, vote FROM neighbours WHERE query = 'S137' ORDER BY rank LIMIT 5"

say "Now 4,000 loans, where passing a bad one costs 15 times what refusing a good one does."
knndb load loans examples/loans.csv --label status --id loan > /dev/null
knndb tune loans --cost bad=15 --save policy > /dev/null

say "Decide on 1,000 new ones, and refer the doubtful to a person."
knndb classify loans examples/new_loans.csv --model policy --refer 0.8 --run march > /dev/null
knndb explain march L5140 --neighbours 2 --attributes 3

say "When their outcomes come, check the decisions."
knndb runs outcomes march examples/loan_outcomes.csv > /dev/null
knndb runs score march

command knndb explain offers S137 -o "$folder/case.html"
say "$folder/case.html is the first house as a page to hand to someone."
