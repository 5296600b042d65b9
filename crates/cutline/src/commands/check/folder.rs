//! A build folder that is being checked: which file is behind a URL, and which files no URL reached.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use cutline_core::urls;
use cutline_crawl::Target;
use cutline_store::Store;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::output::checked::Place;

/// Pages that a host shows in place of others, and that nothing links to.
const ERROR_PAGES: [&str; 3] = ["404.html", "500.html", "50x.html"];

pub(super) struct Folder {
    root: PathBuf,
    /// The file that was last asked about, and where its lines end.
    lines: (PathBuf, Vec<u64>),
}

impl Folder {
    pub(super) fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), lines: Default::default() }
    }

    pub(super) fn is_root(url: &Url) -> bool {
        url.as_str().strip_prefix(Target::FOLDER_ORIGIN) == Some("/")
    }

    /// The file and line of a body byte, with the path as seen from the working folder.
    pub(super) fn place(&mut self, url: &str, offset: Option<u64>) -> Option<Place> {
        let path = self.file(url)?;
        if offset.is_some() && self.lines.0 != path {
            let bytes = fs::read(&path).unwrap_or_default();
            let ends = (0..).zip(bytes).filter(|(_, byte)| *byte == b'\n').map(|(at, _)| at);
            self.lines = (path.clone(), ends.collect());
        }
        let line = offset.map(|offset| self.lines.1.partition_point(|end| *end < offset) + 1);
        let here = std::env::current_dir().and_then(fs::canonicalize).unwrap_or_default();
        let file = path.strip_prefix(here).unwrap_or(&path).to_string_lossy().into_owned();
        Some(Place { file, line })
    }

    /// The URLs of the HTML files that are behind no URL in the store.
    pub(super) fn unreached(&self, store: &Store) -> anyhow::Result<Vec<Url>> {
        let mut reached = HashSet::new();
        store.for_each_page(|record| {
            reached.extend(self.file(&record.url));
            anyhow::Ok(())
        })?;
        let (mut folders, mut unreached) = (vec![self.root.clone()], Vec::new());
        while let Some(folder) = folders.pop() {
            let unreadable = || format!("cannot read {}", folder.display());
            for entry in fs::read_dir(&folder).with_context(unreadable)? {
                let entry = entry.with_context(unreadable)?;
                let (path, name, kind) = (entry.path(), entry.file_name(), entry.file_type()?);
                let Some(name) = name.to_str().filter(|name| !name.starts_with('.')) else {
                    continue;
                };
                let is_page = (name.ends_with(".html") || name.ends_with(".htm"))
                    && !ERROR_PAGES.contains(&name);
                if kind.is_dir() && name != "node_modules" {
                    folders.push(path);
                } else if kind.is_file() && is_page && !reached.contains(&path) {
                    unreached.extend(self.url(&path));
                }
            }
        }
        unreached.sort();
        Ok(unreached)
    }

    /// The file that a static host would answer `url` with.
    fn file(&self, url: &str) -> Option<PathBuf> {
        let url = Url::parse(url).ok().filter(|url| urls::origin(url) == Target::FOLDER_ORIGIN)?;
        let relative = percent_decode_str(url.path()).decode_utf8().ok()?;
        let names = relative.split('/').filter(|name| !name.is_empty());
        if names.clone().any(|name| name == "..") {
            return None;
        }
        let path: PathBuf = names.fold(self.root.clone(), |path, name| path.join(name));
        let files = [
            path.clone(),
            path.with_added_extension("html"),
            path.join("index.html"),
            path.join("index.htm"),
        ];
        files
            .into_iter()
            .skip(if relative.ends_with('/') { 2 } else { 0 })
            .find(|path| path.is_file())
    }

    fn url(&self, file: &Path) -> Option<Url> {
        let mut url = Url::parse(Target::FOLDER_ORIGIN).ok()?;
        let names = file.strip_prefix(&self.root).ok()?.iter().filter_map(|name| name.to_str());
        url.path_segments_mut()
            .ok()?
            .pop_if_empty()
            .extend(names.map(|name| if name == "index.html" { "" } else { name }));
        urls::normalize(url)
    }
}
