//! A folder, served as a static host serves it.

use std::{
    fs::{File, Metadata},
    io::{self, Read},
    path::{Component, Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use http::{HeaderMap, HeaderValue, Method, StatusCode, Version, header};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{
    Request,
    cut::{Cut, Cutter, End, Head, Limit},
};

enum Found {
    File(PathBuf, Metadata),
    /// A folder with an index, asked for without its final slash.
    Folder,
}

/// Answers `request` from `root`, which is a real path. This blocks.
pub(crate) fn serve(root: &Path, request: &Request, request_bytes: u64, limit: Limit<'_>) -> Cut {
    let (status, mut headers, file) = answer(root, request);
    if file.is_none() && status != StatusCode::NOT_MODIFIED {
        headers.insert(header::CONTENT_LENGTH, 0.into());
    }
    let mut cutter =
        Cutter::new(Head::written(status, Version::HTTP_11, headers), request_bytes, limit);
    let Some(mut file) = file.filter(|_| request.method == Method::GET) else {
        return cutter.finish(End::Complete);
    };
    let mut buffer = vec![0; 64 * 1024];
    let end = loop {
        match file.read(&mut buffer) {
            Ok(0) => break End::Complete,
            Ok(len) if cutter.push(&buffer[..len]).is_break() => break End::Stopped,
            Err(error) if error.kind() != io::ErrorKind::Interrupted => break End::Disconnected,
            _ => {}
        }
    };
    cutter.finish(end)
}

fn answer(root: &Path, request: &Request) -> (StatusCode, HeaderMap, Option<File>) {
    let mut headers = HeaderMap::new();
    let mut set =
        |name, value: &str| headers.extend(HeaderValue::from_str(value).map(|value| (name, value)));
    if !request.is_repeatable() {
        set(header::ALLOW, "GET, HEAD");
        return (StatusCode::METHOD_NOT_ALLOWED, headers, None);
    }
    let (status, path, metadata) = match find(root, &request.url) {
        Some(Found::File(path, metadata)) => (StatusCode::OK, path, metadata),
        Some(Found::Folder) => {
            let query = request.url.query().map(|query| format!("?{query}")).unwrap_or_default();
            // Two slashes at the start would name another host.
            set(
                header::LOCATION,
                &format!("/{}/{query}", request.url.path().trim_start_matches('/')),
            );
            return (StatusCode::MOVED_PERMANENTLY, headers, None);
        }
        None => match file_within(root, root.join("404.html")) {
            Some(Found::File(path, metadata)) => (StatusCode::NOT_FOUND, path, metadata),
            _ => return (StatusCode::NOT_FOUND, headers, None),
        },
    };
    let Ok(file) = File::open(&path) else { return (StatusCode::FORBIDDEN, headers, None) };
    if let (StatusCode::OK, Ok(modified)) = (status, metadata.modified()) {
        let age = modified.duration_since(UNIX_EPOCH).unwrap_or_default();
        let etag = format!("\"{:x}-{:x}\"", age.as_nanos(), metadata.len());
        let date =
            httpdate::fmt_http_date(modified.clamp(UNIX_EPOCH, SystemTime::now().max(UNIX_EPOCH)));
        set(header::ETAG, &etag);
        set(header::LAST_MODIFIED, &date);
        if is_unchanged(&request.headers, &etag, &date) {
            return (StatusCode::NOT_MODIFIED, headers, None);
        }
    }
    set(
        header::CONTENT_TYPE,
        mime_guess::from_path(&path).first_raw().unwrap_or("application/octet-stream"),
    );
    set(header::CONTENT_LENGTH, &metadata.len().to_string());
    (status, headers, Some(file))
}

fn is_unchanged(asked: &HeaderMap, etag: &str, date: &str) -> bool {
    let text = |name| asked.get(name).and_then(|value| value.to_str().ok());
    match text(header::IF_NONE_MATCH) {
        Some(tags) => tags.split(',').any(|tag| tag.trim().trim_start_matches("W/") == etag),
        None => text(header::IF_MODIFIED_SINCE) == Some(date),
    }
}

fn find(root: &Path, url: &Url) -> Option<Found> {
    let mut path = root.to_owned();
    for segment in url.path_segments()?.filter(|segment| !segment.is_empty()) {
        let name = percent_decode_str(segment).decode_utf8().ok()?;
        let is_plain = matches!(Path::new(&*name).components().next(), Some(Component::Normal(whole)) if whole == &*name);
        // Hidden files, such as .env and .git, are not part of a site.
        if !is_plain || (name.starts_with('.') && name != ".well-known") {
            return None;
        }
        path.push(&*name);
    }
    let index =
        || ["index.html", "index.htm"].iter().find_map(|name| file_within(root, path.join(name)));
    if url.path().ends_with('/') {
        return index();
    }
    file_within(root, path.clone())
        .or_else(|| file_within(root, path.with_added_extension("html")))
        .or_else(|| index().map(|_| Found::Folder))
}

/// The regular file at `path`, unless a link leads out of `root`.
fn file_within(root: &Path, path: PathBuf) -> Option<Found> {
    let real = path.canonicalize().ok().filter(|real| real.starts_with(root))?;
    let metadata = real.metadata().ok().filter(Metadata::is_file)?;
    Some(Found::File(path, metadata))
}
