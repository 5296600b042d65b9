"""Crawls a site and lists what became of each URL: API_KEY=... python3 tour.py SERVICE URL"""

import json
import os
import sys
import time
from typing import Any
from urllib.parse import urlencode
from urllib.request import Request, urlopen

service, url = sys.argv[1:]
headers = {"Content-Type": "application/json"}
if key := os.environ.get("API_KEY"):
    headers["Authorization"] = f"Bearer {key}"


def api(path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(service + path, data, headers)) as answer:
        return json.load(answer)


crawl = api("/v1/crawls", {"targets": [url], "max_pages": 100})
while crawl["ended_at"] is None:
    time.sleep(0.2)
    crawl = api(f"/v1/crawls/{crawl['id']}")

query = {"limit": 50}
while True:
    listing = api(f"/v1/pages?{urlencode(query)}")
    for page in listing["pages"]:
        print(page["state"], page["url"])
    if listing["next_cursor"] is None:
        break
    query["cursor"] = listing["next_cursor"]
