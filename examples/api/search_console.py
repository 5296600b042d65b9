"""Inspects a URL with Google's own client: API_KEY=... python3 search_console.py SERVICE SITE URL

Needs google-api-python-client. Only the endpoint and the token differ from a script for Google.
"""

import os
import sys

from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build

service, site, url = sys.argv[1:]
console = build(
    "searchconsole",
    "v1",
    credentials=Credentials(os.environ.get("API_KEY", "none")),
    client_options={"api_endpoint": service},
)
request = console.urlInspection().index().inspect(body={"siteUrl": site, "inspectionUrl": url})
result = request.execute()["inspectionResult"]

status = result["indexStatusResult"]
print(f"{status['verdict']}: {status['coverageState']}")
if result.get("cutResult", {}).get("cut"):
    print(f"Cut at {result['cutResult']['limit']} bytes")
