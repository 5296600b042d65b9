"""A large site that is the same on every run, and looks to a crawler like a real one."""

import gzip
import itertools
import random
from pathlib import Path

PAGE_BYTES = 30_000
VOCABULARY = 50_000
SECTIONS = ("guides", "news", "products", "reference", "support", "topics", "blog", "events")

# Each page has 50 links. As on real sites, some are the same on every page.
MENU_LINKS, TEXT_LINKS, RELATED_LINKS = 15, 25, 10

COMMON_WORDS = (
    "the of and to a in is that for it as with was on be by at this from or an are not have"
)
ENDINGS = ("", "", "", "", "s", "s", "ed", "ing", "er", "ly", "tion", "ment")

HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} | Example</title>
<meta name="description" content="{description}">
<meta property="og:title" content="{title}">
<link rel="canonical" href="{path}">
<link rel="stylesheet" href="/assets/site.css">
<style>.card{{display:grid;gap:1rem}}.menu>li{{float:left;padding:.5em 1em}}</style>
<script type="application/ld+json">
{{"@context":"https://schema.org","@type":"Article","headline":"{title}"}}
</script>
<script>window.site={{page:"{path}",ready:function(a,b){{return a<b&&b>0}}}};</script>
</head>
<body class="page page-article">
"""


def page_path(number: int) -> str:
    return "/" if number == 0 else f"/{SECTIONS[number % len(SECTIONS)]}/page-{number}.html"


class Site:
    def __init__(self, pages: int) -> None:
        self.pages = pages
        self.random = random.Random(9309)
        vocabulary = dict.fromkeys(COMMON_WORDS.split())
        while len(vocabulary) < VOCABULARY:
            # Rarer words are longer.
            vocabulary[self.word(syllables=len(str(len(vocabulary))) // 2 + 1)] = None
        zipf = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
        self.prose = self.random.choices(list(vocabulary), cum_weights=zipf, k=3_000_000)
        self.menu = "".join(f'<li class="item">{self.link(n)}</li>\n' for n in range(MENU_LINKS))

    def word(self, syllables: int) -> str:
        pick = self.random.choice
        stem = "".join(pick("bcdfghklmnprstvw") + pick("aeiou") for _ in range(syllables))
        return stem + pick(ENDINGS)

    def words(self, count: int) -> str:
        start = self.random.randrange(len(self.prose) - count)
        return " ".join(self.prose[start : start + count])

    def link(self, number: int) -> str:
        return f'<a class="link" href="{page_path(number % self.pages)}">{self.words(3)}</a>'

    def paragraph(self, link: str) -> str:
        words = self.words
        return (
            f'<p class="text">{words(14).capitalize()}, <em>{words(2)}</em> {words(9)}. '
            f'{words(12).capitalize()} &amp; {link} <span class="term">{words(2)}</span>. '
            f"{words(18).capitalize()} — {words(6)}.</p>\n"
        )

    def section(self, index: int, links: list[str]) -> str:
        cells = "".join(
            f'<tr class="row"><th scope="row">{self.words(1)}</th>'
            f'<td class="cell cell-number">{self.random.randrange(9999)}</td>'
            f'<td class="cell"><code>{self.words(2)}</code></td></tr>\n'
            for _ in range(3)
        )
        return (
            f'<section id="part-{index}" class="card card-wide" data-part="{index}">\n'
            f'<h2 class="card-title">{self.words(4).capitalize()}</h2>\n<div class="card-body">\n'
            + "".join(self.paragraph(links.pop() if links else self.words(3)) for _ in range(3))
            + f'<img src="/assets/{index}.png" alt="{self.words(3)}" width="640" height="360">\n'
            f'<table class="table table-striped"><tbody>\n{cells}</tbody></table>\n'
            "</div>\n</section>\n"
        )

    def page(self, number: int) -> bytes:
        title = self.words(6).capitalize()
        links = [self.link(self.random.randrange(self.pages)) for _ in range(TEXT_LINKS)]
        # These form a tree, so every page is reached within a few links.
        children = range(number * RELATED_LINKS + 1, (number + 1) * RELATED_LINKS + 1)
        related = "".join(f"<li>{self.link(child)}</li>\n" for child in children)
        end = f"</main>\n<footer><ul>\n{related}</ul></footer>\n</body>\n</html>\n"
        html = HEAD.format(title=title, description=self.words(20), path=page_path(number))
        html += f'<header><nav><ul class="menu">\n{self.menu}</ul></nav></header>\n'
        html += f"<main>\n<h1>{title}</h1>\n"
        for index in itertools.count():
            section = self.section(index, links)
            if len(html) + len(section) // 2 + len(end) > PAGE_BYTES:
                break
            html += section
        return (html + end).encode()


def generated_site(work: Path, pages: int, *, gzipped: bool) -> Path:
    """Writes the site under `work`, unless it is there from this version of this file."""
    root = work / f"site-{pages}{'-gzip' if gzipped else ''}"
    stamp, version = root / "generator", Path(__file__).read_bytes()
    if stamp.exists() and stamp.read_bytes() == version:
        return root
    for section in SECTIONS:
        (root / section).mkdir(parents=True, exist_ok=True)
    site = Site(pages)
    for number in range(pages):
        file, body = root / (page_path(number)[1:] or "index.html"), site.page(number)
        if not gzipped or number == 0:
            file.write_bytes(body)
        if gzipped:
            file.with_suffix(".html.gz").write_bytes(gzip.compress(body, 6, mtime=0))
    stamp.write_bytes(version)
    return root
