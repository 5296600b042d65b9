//! A database's URL, and how to connect to what it names.

use std::{env, path::PathBuf, time::Duration};

use percent_encoding::percent_decode_str;
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    ClusterError,
    tls::{self, Trust},
};

/// How long a server may say nothing while a connection is made.
pub(super) const SILENCE: Duration = Duration::from_secs(20);

/// A node that freezes in a transaction is cut off, so that its locks hold up nobody for long.
/// Plans are made anew for each batch, since tables outgrow any plan within seconds.
const SESSION: &str = "-c search_path=cutline -c idle_in_transaction_session_timeout=10s \
    -c tcp_user_timeout=10s -c default_transaction_isolation=read\\ committed \
    -c plan_cache_mode=force_custom_plan -c jit=off -c random_page_cost=1.1 \
    -c client_min_messages=error";

pub(super) struct Address {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
    /// Its host, port and name, for messages.
    pub(super) place: String,
}

/// The parameters that the client library leaves to its callers.
#[derive(Default)]
struct Ssl<'a> {
    mode: Option<&'a str>,
    roots: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

impl Address {
    /// No error quotes the URL, since any part of a wrong one may be its password.
    pub(super) fn parse(url: &str) -> Result<Self, ClusterError> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        if !super::is_url(url) || query.contains('@') || base.parse::<Config>().is_err() {
            return Err(malformed());
        }
        let (ssl, rest) = Ssl::take_from(query);
        let mut config: Config = format!("{base}?{rest}").parse().map_err(|_| unknown())?;
        let place = place(&config).ok_or_else(malformed)?;

        let (mode, tls) = ssl.connector()?;
        if let (None, Ok(password)) = (config.get_password(), env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("cutline");
        }
        let options = format!("{SESSION} {}", config.get_options().unwrap_or_default());
        config.ssl_mode(mode).options(options).tcp_user_timeout(3 * SILENCE);
        config.keepalives_idle(SILENCE / 2).keepalives_interval(SILENCE / 4).keepalives_retries(2);
        Ok(Self { config, tls, place })
    }
}

impl<'a> Ssl<'a> {
    /// Also gives what is left of the query.
    fn take_from(query: &'a str) -> (Self, String) {
        let (mut ssl, mut rest) = (Self::default(), Vec::new());
        let path = |text| Some(percent_decode_str(text).decode_utf8_lossy().into_owned().into());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", mode)) => ssl.mode = Some(mode),
                Some(("sslrootcert", file)) => ssl.roots = path(file),
                Some(("sslcert", file)) => ssl.certificate = path(file),
                Some(("sslkey", file)) => ssl.key = path(file),
                _ => rest.push(pair),
            }
        }
        (ssl, rest.join("&"))
    }

    fn connector(&self) -> Result<(SslMode, MakeRustlsConnect), ClusterError> {
        let (mode, trust) = match (self.mode.unwrap_or("prefer"), self.roots.as_deref()) {
            ("disable", _) => (SslMode::Disable, Trust::Anyone),
            ("allow" | "prefer", None) => (SslMode::Prefer, Trust::Anyone),
            ("allow" | "prefer" | "require" | "verify-ca" | "verify-full", roots) => {
                let file = roots.filter(|roots| roots.as_os_str() != "system");
                (SslMode::Require, file.map_or(Trust::System, Trust::File))
            }
            _ => return Err(setting("sslmode is one of disable, prefer, require and verify-full")),
        };
        if self.certificate.is_some() != self.key.is_some() {
            return Err(setting("sslcert and sslkey go together"));
        }
        Ok((mode, tls::connector(trust, self.certificate.as_deref().zip(self.key.as_deref()))?))
    }
}

/// `None` if it names no host, or would show part of a password that was not escaped.
fn place(config: &Config) -> Option<String> {
    let host = |host: &Host| match host {
        Host::Tcp(name) => name.clone(),
        Host::Unix(path) => path.display().to_string(),
    };
    let hosts = config.get_hosts().iter().map(host).collect::<Vec<_>>().join(",");
    let port = config.get_ports().first().unwrap_or(&5432);
    let place = format!("{hosts}:{port}/{}", config.get_dbname().unwrap_or_default());
    (!hosts.is_empty() && !place.contains('@')).then_some(place)
}

fn malformed() -> ClusterError {
    setting(
        "the database's URL is not of the form postgres://USER:PASSWORD@HOST:PORT/NAME; \
         write any other @, / or ? in it as %40, %2F or %3F",
    )
}

fn unknown() -> ClusterError {
    setting(
        "a parameter of the database's URL is unknown or has a wrong value; the usual ones are \
         sslmode, sslrootcert, sslcert, sslkey, channel_binding and target_session_attrs",
    )
}

fn setting(advice: &str) -> ClusterError {
    ClusterError::Setting(advice.to_owned())
}
