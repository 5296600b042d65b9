"""Serves a search box, and prints its address: API_KEY=... python3 search_box.py SERVICE"""

import json
import os
import sys
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit
from urllib.request import Request, urlopen

(service,) = sys.argv[1:]
headers = {"Authorization": f"Bearer {os.environ['API_KEY']}"}


def results(query: str) -> str:
    with urlopen(Request(f"{service}/v1/search?{urlencode({'q': query})}", None, headers)) as found:
        hits = json.load(found)["hits"]
    # Titles and snippets are crawled text, so they are escaped like the query.
    rows = ([escape(hit[field]) for field in ("url", "title", "snippet")] for hit in hits)
    return "".join(f'<p><a href="{url}">{title or url}</a><br>{text}' for url, title, text in rows)


class Box(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        query = parse_qs(urlsplit(self.path).query).get("q", [""])[0]
        page = f'<!doctype html><form><input name=q value="{escape(query)}"></form>{results(query)}'
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), Box)
print(f"http://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
