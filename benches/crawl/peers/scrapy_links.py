"""Scrapy following every link on one origin, and doing nothing else."""

from collections.abc import Iterator

# Scrapy lives in an environment of its own, where the type checker may not look.
from scrapy import Request, Spider  # type: ignore[import-not-found, unused-ignore]
from scrapy.http import HtmlResponse, Response  # type: ignore[import-not-found, unused-ignore]


class Links(Spider):  # type: ignore[misc, unused-ignore]
    name = "links"

    def __init__(self, url: str) -> None:
        super().__init__()
        self.start_urls = [url]

    def parse(self, response: Response) -> Iterator[Request]:
        if isinstance(response, HtmlResponse):
            # Plain selection is faster than LinkExtractor.
            links = {href.partition("#")[0] for href in response.xpath("//a/@href").getall()}
            for url in map(response.urljoin, links):
                if url.startswith(self.start_urls[0]):
                    yield Request(url)
