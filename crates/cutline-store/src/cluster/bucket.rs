//! The archive's objects, in S3 or a shared folder.
//!
//! Each is a valid `.warc.gz`, written once, before the catalogue commits to it. All lie under the
//! store's id, so that stores can share a bucket.

use std::{error::Error, fmt, fs, io, ops::Range, sync::Arc};

use bytes::Bytes;
use object_store::{
    ObjectStore, ObjectStoreExt, buffered::BufWriter, local::LocalFileSystem, path::Path,
    prefix::PrefixStore,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{ClusterError, ClusterOptions, Database, s3};
use crate::StoreError;

/// The object by which a node knows that it was given the same archive as the others.
const MARKER: &str = "FORMAT";
/// What the marker says.
const FORMAT: &[u8] = b"cutline-archive 1\n";

#[derive(Clone)]
pub(super) struct Bucket {
    objects: Arc<dyn ObjectStore>,
    pub(super) place: String,
}

impl Bucket {
    /// Opens the store's archive. If `may_found`, the one in `options` becomes that of a store with none.
    pub(super) async fn open(
        database: &Database,
        options: &ClusterOptions,
        may_found: bool,
    ) -> Result<Self, StoreError> {
        let store = database.session().await?.one("SELECT id, archive FROM store", &[]).await?;
        let (id, recorded): (&str, Option<String>) = (store.get(0), store.get(1));
        let place =
            options.archive.as_ref().or(recorded.as_ref()).ok_or(ClusterError::NoArchive)?;
        let founds = may_found && recorded.is_none();
        let bucket = Self::at(place, id, &options.s3, founds)?;
        if founds {
            bucket.put(MARKER, Bytes::from_static(FORMAT)).await?;
            let found = "UPDATE store SET archive = coalesce(archive, $1) RETURNING archive";
            let first: String =
                database.session().await?.one(found, &[&bucket.place]).await?.get(0);
            if first != bucket.place {
                return Err(
                    ClusterError::OtherArchive { named: bucket.place, recorded: first }.into()
                );
            }
            return Ok(bucket);
        }
        let marker = async { bucket.objects.get(&MARKER.into()).await?.bytes().await };
        match (marker.await, recorded) {
            (Ok(format), _) if format == FORMAT => Ok(bucket),
            (Ok(_), _) => Err(ClusterError::NewerArchive(bucket.place).into()),
            (_, None) => Err(ClusterError::NoArchive.into()),
            (Err(object_store::Error::NotFound { .. }), Some(recorded)) => {
                Err(ClusterError::OtherArchive { named: bucket.place, recorded }.into())
            }
            (Err(error), _) => Err(fault(&bucket.place, &error)),
        }
    }

    fn at(
        place: &str,
        id: &str,
        settings: &[(String, String)],
        founds: bool,
    ) -> Result<Self, StoreError> {
        if let Some(rest) = place.strip_prefix("s3://").filter(|rest| !rest.contains(['@', '?'])) {
            let (name, prefix) = rest.split_once('/').unwrap_or((rest, ""));
            let prefix =
                Path::parse(prefix).map_err(|error| ClusterError::Setting(error.to_string()))?;
            let objects =
                s3::builder(name, settings)?.build().map_err(|error| fault(place, &error))?;
            let objects = Arc::new(PrefixStore::new(objects, prefix.join(id)));
            return Ok(Self { objects, place: place.trim_end_matches('/').to_owned() });
        }
        if place.is_empty() || place.contains("://") {
            let advice =
                "an archive is a folder or s3://BUCKET/PREFIX, with any keys in AWS_* variables";
            return Err(ClusterError::Setting(advice.to_owned()).into());
        }
        if founds {
            fs::create_dir_all(place).map_err(StoreError::io(place))?;
        }
        let dir = fs::canonicalize(place).map_err(StoreError::io(place))?;
        let objects =
            LocalFileSystem::new_with_prefix(&dir).map_err(|error| fault(place, &error))?;
        let objects = Arc::new(PrefixStore::new(objects.with_fsync(true), id));
        Ok(Self { objects, place: dir.display().to_string() })
    }

    pub(super) async fn put(&self, name: &str, bytes: Bytes) -> Result<(), StoreError> {
        let put = self.objects.put(&name.into(), bytes.into()).await;
        put.map(drop).map_err(|error| fault(&self.place, &error))
    }

    /// Uploads the first `length` bytes of a file, in parts.
    pub(super) async fn put_file(
        &self,
        name: &str,
        path: &std::path::Path,
        length: u64,
    ) -> Result<(), StoreError> {
        let mut file =
            tokio::fs::File::open(path).await.map_err(StoreError::io(path))?.take(length);
        // Each part must arrive within the client's timeout, so few share the line.
        let mut object =
            BufWriter::new(Arc::clone(&self.objects), name.into()).with_max_concurrency(2);
        loop {
            let mut part = Vec::new();
            (&mut file).take(8 << 20).read_to_end(&mut part).await.map_err(StoreError::io(path))?;
            if part.is_empty() {
                return object.shutdown().await.map_err(|error| fault(&self.place, &error));
            }
            if let Err(error) = object.put(part.into()).await {
                // S3 keeps an upload's parts until it is completed or aborted.
                let _ = object.abort().await;
                return Err(fault(&self.place, &error));
            }
        }
    }

    pub(super) async fn get(&self, name: &str, range: Range<u64>) -> Result<Bytes, StoreError> {
        self.objects
            .get_range(&name.into(), range)
            .await
            .map_err(|error| fault(&self.place, &error))
    }

    pub(super) async fn delete(&self, name: &str) -> Result<(), StoreError> {
        self.objects.delete(&name.into()).await.map_err(|error| fault(&self.place, &error))
    }
}

impl fmt::Debug for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bucket").field(&self.place).finish()
    }
}

fn fault(place: &str, error: &(dyn Error + 'static)) -> StoreError {
    // The end of an upload in parts wraps the client's error.
    let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    let own = wrapped.map_or_else(|| error.downcast_ref(), |inner| inner.downcast_ref());
    let is_passing = matches!(own, Some(object_store::Error::Generic { .. }));
    let mut said = error.to_string();
    let root = std::iter::successors(Some(error), |error| (*error).source()).last();
    if let Some(root) = root.map(ToString::to_string).filter(|root| !said.contains(root)) {
        said = format!("{said}: {root}");
    }
    ClusterError::Bucket { place: place.to_owned(), reason: without_body(&said), is_passing }.into()
}

/// S3's XML may quote the keys and token that it was sent, so only its code is kept.
fn without_body(said: &str) -> String {
    let code = said.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next());
    said.split('<').take(1).chain(code).collect()
}

#[test]
fn an_outage_at_the_end_of_an_upload_is_waited_out() {
    let away = object_store::Error::Generic { store: "S3", source: "connection refused".into() };
    let fault = fault("s3://crawl", &io::Error::from(away));
    assert!(matches!(fault, StoreError::Cluster(ClusterError::Bucket { is_passing: true, .. })));
}

#[test]
fn a_refusal_does_not_quote_the_keys() {
    let said = "403: <?xml?><Error><Code>ExpiredToken</Code><Token-0>secret</Token-0></Error>";
    assert_eq!(without_body(said), "403: ExpiredToken");
}
