#!/bin/sh
# Fetches a page, crawls its site and searches it: API_KEY=... tour.sh SERVICE URL WORDS
# A service with no keys needs no API_KEY. Needs curl and jq.
set -eu
service=$1 url=$2 words=$3

api() {
    path=$1
    shift
    curl --silent --show-error --fail-with-body --header 'Content-Type: application/json' \
        ${API_KEY:+--header "Authorization: Bearer $API_KEY"} "$@" "$service$path"
}

# One page, as Markdown.
api /v1/fetch --data "$(jq -n --arg url "$url" '{$url, format: "markdown"}')"
echo

# A crawl. Its stream of events ends when it does.
crawl=$(api /v1/crawls --data "$(jq -n --arg url "$url" '{targets: [$url], max_pages: 100}')")
id=$(echo "$crawl" | jq -r .id)
api "/v1/crawls/$id/events" >/dev/null
api "/v1/crawls/$id" | jq -r '"\(.state): \(.progress.fetched) fetched, \(.progress.cut) cut"'

api /v1/search --get --data-urlencode "q=$words" | jq -r '.hits[].url'
